"""The vocabulary that every other layer shares. It imports the standard library alone.

Values are named tuples, not dataclasses: importing `dataclasses` costs a
one-file lint more than the linting does.
"""
