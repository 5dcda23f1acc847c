"""Cursor, the editor and its CLI. Written from its documentation, which has no event for a prompt."""

from ...common import home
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


def _stop(payload: "Payload") -> Event:
    return Event(type=_STOPS.get(text(payload, "status"), events.STOPPED))


class Cursor(Agent):
    name = "cursor"
    label = "Cursor"
    # One name that it does not know voids the whole file.
    hooks = (
        Hook("beforeSubmitPrompt", events.STARTED),
        Hook("stop", _stop),
        Hook("sessionEnd", events.ENDED),
    )
    default_folder = "~/.cursor"
    hook_path = "hooks.json"
    other_traces = (".cursor-server", ".local/bin/cursor-agent")

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        roots = payload.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        root = root or home.ENVIRON.get("CURSOR_PROJECT_DIR", "")
        # No pid: what runs the hook is not known to live as long as the conversation.
        return self.sign(event, text(payload, "conversation_id") or text(payload, "session_id"), root, root)

    def registration(self) -> "Registration":
        from ..registration.hook_commands import login_shell_command
        from ..registration.hook_file import HookFile

        # Without `exec`, in case that shell has more to do.
        entry = {"command": login_shell_command(self.name).replace("exec ", "", 1)}
        return HookFile(self.hook_file(), {hook.name: entry for hook in self.hooks}, comments=True, version=1)


AGENT = Cursor()
