"""Holds a batch job open until its pushes are out: at a job's end Slurm kills detached processes too."""

import time

from ...common import bare_os, deadlines
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .. import agents
from ..recording import markers

_LATE_HOOK_SECONDS = 0.5  # a headless agent may not wait for an error's hook before it runs the session's last


def is_job(event: Event, settings: Settings) -> bool:
    """Whether the event is from a batch job with a push to send. A shell from `srun --pty` outlasts its agents."""
    if "SLURM_JOB_ID" not in settings.environ or "SLURM_PTY_PORT" in settings.environ:
        return False
    from ... import channels
    from ...common import processes

    return any(name in channels.THIRD_PARTIES for name in settings.channels) and not processes.terminal(event.pid)


def seconds_to_wait(event: Event) -> float:
    """How long the event's publisher may wait. Not at all if it cannot be the job's last."""
    if event.subagent or event.type not in (events.STOPPED, events.FAILED, events.TOLD, events.ENDED):
        return 0.0
    return agents.of(event).seconds_to_linger(event)


def await_couriers(event: Event) -> None:
    seconds = seconds_to_wait(event)
    if not seconds:
        return
    deadlines.cancel_alarm()  # the hook's own deadline
    if event.type == events.ENDED and event.unattended:
        time.sleep(_LATE_HOOK_SECONDS)
    deadlines.within(seconds, lambda: not markers.all_sending(event))
    if event.type == events.ENDED:
        for marker in markers.all_sending(event):  # a killed courier's would hold up each later run
            bare_os.remove(marker)
