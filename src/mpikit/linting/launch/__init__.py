"""What a job runs: from `command` and `args`, through shells, to launchers and their ranks.

Nothing is executed or guessed. A variable or a script file ends what can be known.
"""
