"""One module per command, each with `configure(parser)` and `run(arguments)`, which returns the exit status.

Its docstring is the command's help. A module of the same name in `desk.commands` takes its place
in a full install.
"""
