"""OpenCode. It has no hooks, so a plugin (opencode.js) passes on the events that matter."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent, Hook
from .fields import code, first_question, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from .fields import Payload

_AUTO_ACCEPT_SECONDS = 0.5  # a front end or another plugin may answer at once
_STATUSES: "dict[str, EventType]" = {"busy": events.STARTED, "idle": events.STOPPED}


def _status(payload: "Payload") -> "Event | None":
    type_ = _STATUSES.get(text(_details(payload).get("status"), "type"))
    return Event(type=type_) if type_ else None


def _permission(payload: "Payload") -> Event:
    details = _details(payload)
    about = details.get("metadata")
    prompt = Event(type=events.BLOCKED, kind=events.PERMISSION, call=code(details, "id"), wait=_AUTO_ACCEPT_SECONDS)
    return prompt.but(tool=code(details, "permission"), preview=text(about, "command") or text(about, "filepath"))


def _question(payload: "Payload") -> Event:
    details = _details(payload)
    return Event(type=events.BLOCKED, kind=events.QUESTION, call=code(details, "id"), preview=first_question(details))


def _reply(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=code(_details(payload), "requestID"))


def _error(payload: "Payload") -> Event:
    error = code(_details(payload).get("error"), "name")
    return Event(type=events.INTERRUPTED) if error == "MessageAbortedError" else Event(type=events.FAILED, reason=error)


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    advice = "Restart opencode."
    hooks = (
        Hook("session.status", _status),
        Hook("permission.asked", _permission),
        Hook("permission.replied", _reply),
        Hook("question.asked", _question),
        Hook("question.replied", _reply),
        Hook("question.rejected", _reply),
        Hook("session.error", _error),
        Hook("tailbell.refused", events.INTERRUPTED),
        Hook("tailbell.closed", events.ENDED),
    )
    folder_variable = "XDG_CONFIG_HOME"
    default_folder = "~/.config"
    subfolder = "opencode"
    hook_path = "plugins/tailbell.js"
    headless_words = (b"run",)
    other_traces = (".opencode", ".local/share/opencode")

    def hook_name(self, payload: "Payload") -> str:
        return text(payload, "type")

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        session, root = text(_details(payload), "sessionID"), text(payload, "parentID")
        if root and event.type not in (events.BLOCKED, events.ANSWERED):
            return None  # a child session's turn is not the user's
        self.sign(event, root or session, text(payload, "cwd"))
        event.subagent, event.pid = session if root else "", parent_pid
        mode = text(payload, "mode")
        if mode == "run":
            event.unattended = True
        elif mode:
            event.place = {}  # a server's terminal is not the user's
        return event

    def registration(self) -> "Registration":
        import json
        from pathlib import Path

        from ..registration.base import OwnFile
        from ..registration.hook_commands import posix_command, powershell_command

        commands = {"posix": posix_command(self.name), "powershell": powershell_command(self.name)}
        plugin = Path(__file__).with_suffix(".js").read_text("utf-8")
        return OwnFile(self.hook_file(), plugin.replace("FILLED_IN_BY_INSTALL", json.dumps(commands, indent=2)))


AGENT = OpenCode()


def _details(payload: "Payload") -> "Payload":
    details = payload.get("properties")
    return details if isinstance(details, dict) else {}
