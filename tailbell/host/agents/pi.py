"""Pi. It has no hooks, so an extension (pi.js) passes on the events that matter."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent, Hook
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from .fields import Payload

_STOPS: "dict[str, EventType]" = {"aborted": events.INTERRUPTED, "error": events.FAILED}


def _settled(payload: "Payload") -> Event:
    return Event(type=_STOPS.get(text(payload, "stopReason"), events.STOPPED))


def _dialog(payload: "Payload") -> Event:
    """Another extension's dialog. Pi itself asks for no permission, so what this one asks is not known."""
    return Event(type=events.BLOCKED, kind=events.QUESTION, preview=text(payload, "title"))


def _shutdown(payload: "Payload") -> Event:
    return Event(type=events.ENDED, cleared=payload.get("reason") == "new")


class Pi(Agent):
    name = "pi"
    label = "Pi"
    advice = "Restart pi, or run /reload in it."
    hooks = (
        Hook("agent_start", events.STARTED),
        Hook("ui_prompt_start", _dialog),
        Hook("ui_prompt_end", events.ANSWERED),
        Hook("agent_settled", _settled),
        Hook("session_shutdown", _shutdown),
    )
    folder_variable = "PI_CODING_AGENT_DIR"
    default_folder = "~/.pi/agent"
    hook_path = "extensions/tailbell.js"
    session_pattern = "sessions/*/*.jsonl"
    packages = ("pi-coding-agent",)

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        return super().complete(event.but(unattended=payload.get("hasUI") is False), payload, settings, parent_pid)

    def is_headless(self, event: Event) -> bool:
        return event.unattended  # it overwrites its command line

    def registration(self) -> "Registration":
        from pathlib import Path

        from ..registration.plugin_file import plugin_file

        return plugin_file(self.hook_file(), self.name, Path(__file__).with_suffix(".js"))


AGENT = Pi()
