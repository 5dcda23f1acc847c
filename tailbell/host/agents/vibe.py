"""Mistral Vibe."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import IF_WAITING, Agent, Hook
from .fields import code, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from .fields import Payload

_REFUSAL_SECONDS = 1.0  # with -p it announces a request, and refuses it unseen
_TURN_ENDS: "dict[str, EventType]" = {"turn_completed": events.STOPPED, "turn_failed": events.FAILED}


def _before_turn(payload: "Payload") -> Event:
    return Event(type=events.STARTED, follow_up=payload.get("input_kind", "user") != "user")


def _notification(payload: "Payload") -> "Event | None":
    type_, prompt = text(payload, "notification_type"), Event(type=events.BLOCKED, supersedes=True)
    if type_ == "approval_requested":
        return prompt.but(kind=events.PERMISSION, tool=_tool(payload), call=_tool(payload), wait=_REFUSAL_SECONDS)
    if type_ == "question_asked":
        return prompt.but(kind=events.QUESTION)  # several tools ask, and it does not say which
    return Event(type=_TURN_ENDS[type_]) if type_ in _TURN_ENDS else None


def _after_turn(payload: "Payload") -> "Event | None":
    """A turn's end, in 3.0. From 3.2 a notification follows, unless a subagent's prompt is still open."""
    return None if "turn_id" in payload else Event(type=events.STOPPED)


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_tool(payload))


def _tool(payload: "Payload") -> str:
    return code(payload, "tool_name").rpartition(".")[2]  # "file_system.bash"


class Vibe(Agent):
    name = "vibe"
    label = "Mistral Vibe"
    advice = "Restart vibe."
    hooks = (
        Hook("pre_agent", _before_turn),
        Hook("notification", _notification),
        Hook("post_tool", _after_tool, gate=IF_WAITING),
        Hook("post_agent", _after_turn),
        Hook("session_end", events.ENDED),
    )
    folder_variable = "VIBE_HOME"
    default_folder = "~/.vibe"
    hook_path = "hooks.toml"
    packages = ("mistral-vibe", "vibe.cli")
    is_headless_without_terminal = True  # it overwrites its command line
    linger_seconds = 1.5  # at its exit, running hooks get 2 s

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        parent = text(payload, "parent_session_id")
        if parent and event.type != events.ANSWERED:
            return None  # a subagent's turn is not the session's, though its prompts come as the session's own
        return self.sign(event.but(pid=parent_pid), parent or text(payload, "session_id"), text(payload, "cwd"))

    def registration(self) -> "Registration":
        from ..registration.hook_commands import system_shell_command as command
        from ..registration.toml_tables import TomlTables

        tables = [
            {"name": f"tailbell-{row.name}", "type": row.name, "command": command(self.name, row.gate), "timeout": 5}
            for row in self.hooks
        ]
        return TomlTables(self.hook_file(), tables)


AGENT = Vibe()
