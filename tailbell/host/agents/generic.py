"""Any tool that can write one JSON object to `tailbell hook generic`."""

from ...common import home
from ...common.bare_os import native
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from .fields import Payload

_TYPES: "dict[str, EventType]" = {
    "started": events.STARTED,
    "question": events.BLOCKED,
    "permission": events.BLOCKED,
    "answered": events.ANSWERED,
    "done": events.STOPPED,
    "error": events.FAILED,
    "interrupted": events.INTERRUPTED,
    "ended": events.ENDED,
    "info": events.TOLD,
}


class Generic(Agent):
    name = label = "generic"
    needs_idle_timer = False
    linger_seconds = 15.0  # nothing times it out

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> Event:
        name = text(payload, "event")
        if name not in _TYPES:
            raise TailbellError('a generic payload needs an "event": ' + ", ".join(_TYPES))
        event = Event(type=_TYPES[name], kind=name if name in events.KINDS else "", scripted=True)
        if name == "info":
            event.text = text(payload, "message")
        else:
            event.preview = text(payload, "message")
        self.sign(event, text(payload, "session") or home.new_id(), text(payload, "cwd") or native.getcwd())
        event.agent = event.label = text(payload, "agent") or self.name
        pid = payload.get("pid")
        if type(pid) is int and pid > 1:
            event.pid = pid
        return event


AGENT = Generic()
