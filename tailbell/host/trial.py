"""A test event, sent the way that an agent's would go."""

import json
import shutil
import subprocess
import time

from ..core import events
from ..core.errors import TailbellError
from ..core.events import Event
from ..core.notices import DeskState, Notice
from . import faults, home, journal, system
from .follower import Follower
from .registration import hook_command

_DEADLINE_SECONDS = 10.0


def ring(message: str) -> Notice:
    """Runs the hook as an agent does, and returns the notice that then stands."""
    session, started = "test-" + home.new_id(), time.time()
    payload = {"event": "info", "agent": "tailbell", "session": session, "message": message, "cwd": "/tailbell"}
    run_hook("generic", payload)
    snapshot = Follower(DeskState(), follow_jobs=False).look()
    for notice in snapshot.notices.values() if snapshot else ():
        if notice.session == session:
            return notice
    causes = [fault.message for fault in faults.since(started)]
    raise TailbellError(f"the hook recorded nothing: {causes[-1] if causes else 'it did not start, or cannot write'}")


def run_hook(agent: str, payload: "dict[str, str]") -> None:
    shell = shutil.which("sh") or "/bin/sh"
    try:
        subprocess.run(
            [shell, "-c", hook_command(agent)],
            input=json.dumps(payload).encode(),
            timeout=_DEADLINE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TailbellError(f"the hook did not end within {_DEADLINE_SECONDS:.0f} s") from None


def retract(notice: Notice) -> None:
    """So that a listener that starts later does not show it again."""
    for type_ in (events.STARTED, events.ENDED):
        event = Event(type=type_, id=home.new_id(), time=time.time(), agent=notice.agent, session=notice.session)
        journal.append(event.but(host=system.hostname()))
