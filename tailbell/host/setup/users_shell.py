"""Asks the user's own shell where the agents keep their settings.

A command that comes over SSH gets none of the variables that a profile sets, while the agents get them all.
"""

import os
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from ...common import bare_os, home, programs
from ...core.errors import TailbellError
from .. import agents

_DEADLINE_SECONDS = 10.0


def adopt_agents_folders() -> None:
    """Takes on the variables that move an agent's folder, as an interactive shell has them. A login shell's win."""
    if sys.platform == "win32":
        return
    import pwd

    try:
        shell = home.ENVIRON.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:  # a container's user may have no account
        shell = "/bin/sh"
    names = sorted({agent.folder_variable for agent in agents.load_all()} - {""})
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda is_login: _ask(shell, names, is_login), (False, True)))
    if None in answers:
        print(f"Your shell did not start within {_DEADLINE_SECONDS:.0f} s, so a folder that it sets may be missed.")
    for variables in filter(None, answers):
        home.ENVIRON.update(variables)
        os.environ.update(variables)


def _ask(shell: str, names: "list[str]", is_login: bool) -> "dict[str, str] | None":
    """Those of the variables that the shell sets. None if it is late."""
    with tempfile.TemporaryDirectory() as folder:
        values = " ".join(f'"${name}"' for name in names)
        home.write(folder + "/ask", f'printf "%s\\0" {values} >"$0.answer"\n'.encode())
        command = "/bin/sh " + shlex.quote(folder + "/ask")
        try:
            # A leading "-" makes any shell a login shell. The command is on stdin too, for a profile that ends by
            # starting another shell. Output is dropped, so that nothing that a profile leaves running is waited for.
            programs.run(
                *("-" * is_login + os.path.basename(shell), "-i", "-c", command),
                executable=shell,
                given=os.fsencode(command + "\n"),
                seconds=_DEADLINE_SECONDS,
                stdout=programs.DEVNULL,
                stderr=programs.DEVNULL,
            )
        except programs.OverdueError:
            return None
        except TailbellError:  # there is no such shell, so none that sets anything
            return {}
        answer = os.fsdecode(bare_os.read(folder + "/ask.answer"))
    return {name: value for name, value in zip(names, answer.split("\0")) if value}
