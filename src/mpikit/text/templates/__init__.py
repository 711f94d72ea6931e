"""Manifests that a template engine has yet to fill in, read and edited without running it.

A lexer finds the `actions`, and `template` nests them into branches. A choice of conditions gives a
`variant`: plain YAML with holes, which the ordinary reader parses. `agreement` decides which of the
variants' findings hold, and `editing` turns the variants' changes into one edit of the template.
"""
