"""Holds a batch job open until its pushes are out: at a job's end Slurm kills detached processes too."""

import time

from ..core import events
from ..core.events import Event
from ..core.settings import Settings
from . import agents, home, system
from .waiting import within

_LONG_SECONDS = 15.0
# Within the time limits that the agents' hooks are registered with.
_SHORT_SECONDS, _CODEX_SECONDS = 4.0, 2.5
_LATE_HOOK_SECONDS = 0.5  # `claude -p` does not wait for StopFailure before it runs SessionEnd


def is_job(event: Event, settings: Settings) -> bool:
    """Not a shell from `srun --pty` or `salloc`, which has a terminal and outlasts its agents."""
    if "SLURM_JOB_ID" not in settings.environ or "SLURM_PTY_PORT" in settings.environ:
        return False
    from . import channels, processes

    return any(name in channels.THIRD_PARTIES for name in settings.channels) and not processes.terminal(event.pid)


def marker(event: Event) -> str:
    """Exists while the event's courier has something to send."""
    return f"{home.WAITING}/{_prefix(event)}{home.file_name(event.id)}"


def patience(event: Event) -> float:
    """How long the event's publisher may wait. Not at all if it cannot be the job's last."""
    if event.subagent or event.type not in (events.STOPPED, events.FAILED, events.TOLD, events.ENDED):
        return 0.0
    if event.agent == "codex":
        return _CODEX_SECONDS
    if event.agent != "claude":
        return _SHORT_SECONDS if event.agent in agents.NAMES else _LONG_SECONDS
    if event.type == events.ENDED:
        return _LONG_SECONDS
    # A plugin's SessionEnd is cut short, whatever time it asks for.
    return _SHORT_SECONDS if event.unattended and "CLAUDE_PLUGIN_ROOT" in home.ENVIRON else 0.0


def await_couriers(event: Event) -> None:
    seconds = patience(event)
    if not seconds:
        return
    system.cancel_alarm()  # the hook's own deadline
    if event.type == events.ENDED and event.unattended:
        time.sleep(_LATE_HOOK_SECONDS)
    within(seconds, lambda: not _markers(event))
    if event.type == events.ENDED:
        for name in _markers(event):  # or a killed courier would hold up the session each time it is resumed
            system.remove(f"{home.WAITING}/{name}")


def _prefix(event: Event) -> str:
    return f"sending.{home.file_name(event.session)}."


def _markers(event: Event) -> "list[str]":
    return [name for name in home.names_in(home.WAITING) if name.startswith(_prefix(event))]
