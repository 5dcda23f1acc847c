"""OpenCode. It has no hooks, so a plugin (opencode.js) passes on the events that matter."""

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import Agent, code, first_question, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from . import Payload

_AUTO_ACCEPT_SECONDS = 0.5  # a front end or another plugin may answer at once
_STATUSES: "dict[str, EventType]" = {"busy": events.STARTED, "idle": events.STOPPED}
_ANSWERS = ("permission.replied", "question.replied", "question.rejected")


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    advice = "Restart opencode."

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        details = payload.get("properties")
        event = _event(text(payload, "type"), details if isinstance(details, dict) else {})
        session, root = text(details, "sessionID"), text(payload, "parentID")
        if event is None or (root and event.type not in (events.BLOCKED, events.ANSWERED)):
            return None  # a child session's turn is not the user's
        self.sign(event, root or session, text(payload, "cwd"))
        event.subagent, event.pid = session if root else "", parent_pid
        mode = text(payload, "mode")
        if mode == "run":
            event.unattended = True
        elif mode:
            event.place = {}  # a server's terminal is not the user's
        return event

    def traces(self) -> "list[str]":
        return [_folder(), home.USER + "/.opencode", home.USER + "/.local/share/opencode"]

    def hook_file(self) -> str:
        return _folder() + "/plugins/tailbell.js"

    def registration(self) -> "Registration":
        import json
        from pathlib import Path

        from ..registration.base import OwnFile
        from ..registration.hook_commands import posix_command, powershell_command

        commands = {"posix": posix_command(self.name), "powershell": powershell_command(self.name)}
        plugin = Path(__file__).with_suffix(".js").read_text("utf-8")
        return OwnFile(self.hook_file(), plugin.replace("FILLED_IN_BY_INSTALL", json.dumps(commands, indent=2)))


AGENT = OpenCode()


def _folder() -> str:
    return (home.ENVIRON.get("XDG_CONFIG_HOME") or home.USER + "/.config") + "/opencode"


def _event(name: str, details: "Payload") -> "Event | None":
    if name == "session.status":
        type_ = _STATUSES.get(text(details.get("status"), "type"))
        return Event(type=type_) if type_ else None
    if name == "permission.asked":
        about = details.get("metadata")
        prompt = Event(type=events.BLOCKED, kind=events.PERMISSION, call=code(details, "id"), wait=_AUTO_ACCEPT_SECONDS)
        return prompt.but(tool=code(details, "permission"), preview=text(about, "command") or text(about, "filepath"))
    if name == "question.asked":
        prompt = Event(type=events.BLOCKED, kind=events.QUESTION, call=code(details, "id"))
        return prompt.but(preview=first_question(details))
    if name in _ANSWERS:
        return Event(type=events.ANSWERED, call=code(details, "requestID"))
    if name == "session.error":
        error = code(details.get("error"), "name")
        return (
            Event(type=events.INTERRUPTED)
            if error == "MessageAbortedError"
            else Event(type=events.FAILED, reason=error)
        )
    if name == "tailbell.refused":
        return Event(type=events.INTERRUPTED)
    return Event(type=events.ENDED) if name == "tailbell.closed" else None
