"""The command lines that agents are given to run."""

import sys

_SCRIPT = ".tailbell/hook.sh"


def hook_command(agent: str, gate: str = "") -> str:
    """For Claude Code. Names no home, interpreter or version, so it survives upgrades and synced settings.

    `gate` is a shell test that must pass first. TERM is ignored because `claude -p` sends it just after
    an error's hook starts. The script is sourced, to save starting a second shell. Whatever happens it
    prints nothing and exits 0.
    """
    command = f"""trap '' TERM; (set -- {agent}; . "$HOME/{_SCRIPT}") >/dev/null 2>&1 || true"""
    return f"{gate} || exit 0; {command}" if gate else command


def approval_command(agent: str) -> str:
    """The one hook that may print, and that TERM ends."""
    return f"""(set -- {agent} approve; . "$HOME/{_SCRIPT}") 2>/dev/null || true"""


def posix_command(agent: str, gate: str = "") -> str:
    """For other agents. They end a hook that hangs with TERM, and some paste variables in unescaped."""
    return f"(set -- {agent} {gate}".strip() + f"; . ~/{_SCRIPT}) >/dev/null 2>&1 || true"


def powershell_command(agent: str) -> str:
    """Has no double quotes, so it can be passed on inside them."""
    python = "(Get-Content -Encoding UTF8 -LiteralPath ($HOME + '/.tailbell/python') -ErrorAction Stop)"
    program = "import sys; sys.path.insert(0, sys.argv[1]); from tailbell.host.hook import main; main(sys.argv[2])"
    run = f"& {python} -I -S -c '{program}' ($HOME + '/.tailbell/lib') {agent}"
    return f"try {{ {run} *> $null }} catch {{ }}; exit 0"


def shell_command(agent: str, gate: str = "") -> str:
    """For an agent that runs hooks in bash, or on Windows in PowerShell."""
    return powershell_command(agent) if sys.platform == "win32" else posix_command(agent, gate)


def login_shell_command(agent: str, gate: str = "") -> str:
    """For an agent that uses the user's shell, which may be fish or tcsh. `exec` keeps the agent as the parent."""
    return powershell_command(agent) if sys.platform == "win32" else f"exec /bin/sh -c '{posix_command(agent, gate)}'"
