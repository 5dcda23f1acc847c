"""OpenCode 1 and 2. It has no hooks, so a plugin (opencode.js) passes on the events that matter."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import clients
from .base import RAN, Agent, Hook
from .fields import code, first_question, nested, objects, text
from .surroundings import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from .dialog import Dialog
    from .fields import Payload

_AUTO_ANSWER_SECONDS = 0.5  # `opencode run`, another front end or another plugin may answer at once
_WITHOUT_THE_SERVICE = (b"--standalone", b"--server", b"serve")
_STATUSES: "dict[str, EventType]" = {"busy": events.STARTED, "idle": events.STOPPED}


def _status(payload: "Payload") -> "Event | None":
    type_ = _STATUSES.get(text(_details(payload).get("status"), "type"))
    return Event(type=type_) if type_ else None


def _started(payload: "Payload") -> Event:
    return Event(type=events.STARTED, follow_up=payload.get("followUp") is True)


def _succeeded(payload: "Payload") -> Event:
    children = payload.get("children")
    return Event(type=events.STOPPED, agents=children if isinstance(children, int) else 0)


def _failed(payload: "Payload") -> Event:
    reason = code(_details(payload).get("error"), "type")  # such as "provider.rate-limit"
    return Event(type=events.FAILED, reason=reason.rpartition(".")[2].replace("-", "_"))


def _permission(payload: "Payload") -> Event:
    details = _details(payload)
    about, resources = details.get("metadata"), details.get("resources")
    listed = ", ".join(map(str, resources)) if isinstance(resources, list) else ""
    return Event(
        type=events.BLOCKED,
        kind=events.PERMISSION,
        call=code(details, "id"),
        wait=_AUTO_ANSWER_SECONDS,
        tool=code(details, "permission") or code(details, "action"),
        preview=text(about, "command") or text(about, "filepath") or listed,
    )


def _form(payload: "Payload") -> Event:
    details = _details(payload)
    asks = next((text(field, "description") for field in objects(details, "fields")), "") or text(details, "title")
    prompt = Event(type=events.BLOCKED, kind=events.QUESTION, call=code(details, "id"))
    return prompt.but(wait=_AUTO_ANSWER_SECONDS, preview=asks)


def _question(payload: "Payload") -> Event:
    details = _details(payload)
    return Event(type=events.BLOCKED, kind=events.QUESTION, call=code(details, "id"), preview=first_question(details))


def _reply(payload: "Payload") -> Event:
    details = _details(payload)
    answered = Event(type=events.ANSWERED, call=code(details, "requestID") or code(details, "id"))
    return answered.but(reason=RAN) if details.get("reply") in ("once", "always") else answered


def _error(payload: "Payload") -> Event:
    error = code(_details(payload).get("error"), "name")
    return Event(type=events.INTERRUPTED) if error == "MessageAbortedError" else Event(type=events.FAILED, reason=error)


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    advice = "Restart opencode."
    hooks = (
        Hook("permission.asked", _permission),
        Hook("permission.replied", _reply),
        Hook("tailbell.closed", events.ENDED),
        # Version 1
        Hook("session.status", _status),
        Hook("session.error", _error),
        Hook("question.asked", _question),
        Hook("question.replied", _reply),
        Hook("question.rejected", _reply),
        Hook("tailbell.refused", events.INTERRUPTED),
        # Version 2
        Hook("session.execution.started", _started),
        Hook("session.execution.succeeded", _succeeded),
        Hook("session.execution.failed", _failed),
        Hook("session.execution.interrupted", events.INTERRUPTED),
        Hook("form.created", _form),
        Hook("form.replied", _reply),
        Hook("form.cancelled", _reply),
    )
    folder_variable = "XDG_CONFIG_HOME"
    default_folder = "~/.config"
    subfolder = "opencode"
    hook_path = "plugins/tailbell.js"
    headless_words = (b"run",)
    takes_answers = True
    other_traces: "tuple[str, ...]" = (".opencode", ".local/share/opencode")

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
        elif mode and event.type != events.ANSWERED and b"--service" in arguments_of(parent_pid):
            was_just_sent = event.type == events.STARTED and not event.follow_up
            clients.adopt(event, settings, _find_client if was_just_sent else None)
        elif mode:
            event.place = {}  # a server's terminal is not the user's
        return event

    def dialog(self, payload: "Payload", prompt: Event) -> "Dialog | None":
        from .opencode_dialog import OpenCodeDialog

        return OpenCodeDialog(payload) if self.takes_answers else None

    def outlives_session(self, event: Event) -> bool:
        words = arguments_of(event.pid)
        return b"serve" in words and b"--stdio" not in words

    def registration(self) -> "Registration":
        from pathlib import Path

        from ..registration.plugin_file import plugin_file

        sources = [Path(__file__).with_name(name) for name in ("opencode_answers.js", "opencode.js")]
        return plugin_file(self.hook_file(), self.name, *sources, waits=self.takes_answers)


AGENT = OpenCode()


def _find_client(event: Event) -> clients.Client:
    """The terminal or the `opencode run` that has just sent a prompt to version 2's service."""
    from . import nesting

    running = clients.running(AGENT.name, AGENT.folder_variable)
    pids = [pid for pid, words in running.items() if _uses_service(words)]
    run = clients.started_last(pid for pid in pids if b"run" in running[pid] and clients.is_in_folder(pid, event))
    # If a person may have typed it, it is theirs: to take it for a nested run would silence it.
    interactive = (pid for pid in pids if b"run" not in running[pid] and (not run or clients.is_in_folder(pid, event)))
    typed_in = clients.typed_in_last(interactive, event)
    if typed_in or not run:
        return clients.Client(pid=typed_in)
    return clients.Client(pid=run, is_headless=True, nested=nesting.was_started_by_a_session(event.but(pid=run)))


def _uses_service(arguments: "list[bytes]") -> bool:
    return not any(word.partition(b"=")[0] in _WITHOUT_THE_SERVICE for word in arguments)


def _details(payload: "Payload") -> "Payload":
    return nested(payload, "properties")
