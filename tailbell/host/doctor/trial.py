"""Test events, sent the way that an agent's would go."""

import json
import os
import shutil
import time

from ...common import bare_os, fault_log, home, programs
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.notices import Notice
from ...core.session import Session
from ..agents import surroundings
from ..journal import writer
from ..journal.reader import Reader
from ..registration.hook_commands import hook_command

_DEADLINE_SECONDS = 10.0


def ring(message: str) -> Notice:
    """Sends a message through the hook, and returns the notice that then stands. No channel gets it."""
    event = _through_hook("info", message)
    session = Session(event)
    session.apply(event, event.time, min_seconds=0)
    assert session.message
    return session.message


def probe() -> None:
    """Proves the way from the hook's command to the journal, and rings nothing."""
    _through_hook("ended", "")


def probe_event() -> Event:
    return Event(agent="tailbell", session="test-" + home.new_id(), host=bare_os.hostname(), place=surroundings.place())


def retract(notice: Notice) -> None:
    """Takes a test notice back, so that a listener that starts later does not show it again."""
    for type_ in (events.STARTED, events.ENDED):
        writer.append(probe_event().but(type=type_, id=home.new_id(), time=time.time(), session=notice.session))


def _through_hook(name: str, message: str) -> Event:
    like, started = probe_event(), time.time()
    payload = {"event": name, "agent": like.agent, "session": like.session, "message": message, "cwd": "/tailbell"}
    try:
        given, env = json.dumps(payload).encode(), dict(os.environ, TAILBELL_CHANNELS="none")
        programs.run(_shell(), "-c", hook_command("generic"), given=given, env=env, seconds=_DEADLINE_SECONDS)
    except programs.OverdueError:
        raise TailbellError(f"the hook did not end within {_DEADLINE_SECONDS:.0f} s") from None
    for event in Reader(like).poll():
        return event
    causes = [fault.message for fault in fault_log.since(started)]
    raise TailbellError(f"the hook recorded nothing: {causes[-1] if causes else 'it cannot start, or cannot write'}")


def _shell() -> str:
    """The shell that agents run hooks with. On Windows it is Git's, which lies beside a folder on PATH."""
    beside_git = os.path.join(os.path.dirname(shutil.which("git") or "/bin/git"), "..", "bin")
    return shutil.which("sh") or shutil.which("sh", path=beside_git) or "/bin/sh"
