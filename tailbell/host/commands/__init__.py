"""One module per command, each with `configure(parser)` and `run(arguments)`, which returns the exit status.

Its docstring is the command's help. A module of the same name in `desk.commands` takes its place
in a full install.
"""

from ...core.errors import TailbellError


def refuse_hosts(named: object) -> None:
    if named:
        raise TailbellError("this is the host side alone. Name other hosts on your own computer.")
