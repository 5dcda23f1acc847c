"""The command lines that agents are given to run.

None starts a process: at a user's process limit dash would exit 2, which agents take as "block this", and bash
would retry for 15 s. So the script is sourced, and a trap sets the status. Each ends with the script, since
Cursor appends the payload as a here-document, which only the last part of a command gets.
"""

import sys

_SCRIPT = ".tailbell/hook.sh"
_ALWAYS_SUCCEED = 'trap "exit 0" EXIT'


def hook_command(agent: str, gate: str = "") -> str:
    """Claude Code's command. It names no home, interpreter or version, so it survives upgrades and synced settings.

    `gate` is a shell test that must pass first. TERM is ignored because `claude -p` sends it just after
    an error's hook starts.
    """
    command = f"""{_ALWAYS_SUCCEED}; trap '' TERM; set -- {agent}; . "$HOME/{_SCRIPT}" >/dev/null 2>&1"""
    return f"{gate} || exit 0; {command}" if gate else command


def approval_command(agent: str) -> str:
    """The command of the one hook that may print, and that TERM ends."""
    return f"""{_ALWAYS_SUCCEED}; set -- {agent} approve; . "$HOME/{_SCRIPT}" 2>/dev/null"""


def posix_command(agent: str, gate: str = "") -> str:
    """The other agents' command. They end a hook that hangs with TERM, and some paste variables in unescaped."""
    return f"{_ALWAYS_SUCCEED}; set -- {agent} {gate}".strip() + f"; . ~/{_SCRIPT} >/dev/null 2>&1"


def powershell_command(agent: str) -> str:
    """The command for Windows. It has no double quotes, so it can be passed on inside them."""
    python = "(Get-Content -Encoding UTF8 -LiteralPath ($HOME + '/.tailbell/python') -ErrorAction Stop)"
    program = "import sys; sys.path.insert(0, sys.argv[1]); from tailbell.host.hook import main; main(sys.argv[2])"
    run = f"& {python} -I -S -c '{program}' ($HOME + '/.tailbell/lib') {agent}"
    return f"try {{ {run} *> $null }} catch {{ }}; exit 0"


def shell_command(agent: str, gate: str = "") -> str:
    """The command for an agent that runs hooks in bash, or on Windows in PowerShell."""
    return powershell_command(agent) if sys.platform == "win32" else posix_command(agent, gate)


def system_shell_command(agent: str, gate: str = "") -> str:
    """The command for an agent that runs hooks in /bin/sh, or on Windows in cmd."""
    if sys.platform == "win32":
        return f'powershell -NoProfile -NonInteractive -Command "{powershell_command(agent)}"'
    return posix_command(agent, gate)


def login_shell_command(agent: str, gate: str = "") -> str:
    """The command for an agent that uses the user's shell, even fish or tcsh. `exec` keeps the agent as the parent."""
    return powershell_command(agent) if sys.platform == "win32" else f"exec /bin/sh -c '{posix_command(agent, gate)}'"
