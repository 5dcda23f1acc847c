"""Cursor, the editor and its CLI. Written from its documentation, which has no event for a prompt."""

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import Agent, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType
    from ..registration.base import Registration
    from . import Payload

HOOKS = ("beforeSubmitPrompt", "stop", "sessionEnd")  # one name that it does not know voids the whole file
_STOPS: "dict[str, EventType]" = {"aborted": events.INTERRUPTED, "error": events.FAILED}


class Cursor(Agent):
    name = "cursor"
    label = "Cursor"

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        stop = _STOPS.get(text(payload, "status"), events.STOPPED)
        types: "dict[str, EventType]" = {"beforeSubmitPrompt": events.STARTED, "stop": stop, "sessionEnd": events.ENDED}
        type_ = types.get(text(payload, "hook_event_name"))
        if type_ is None:
            return None
        roots = payload.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        root = root or home.ENVIRON.get("CURSOR_PROJECT_DIR", "")
        # No pid: what runs the hook is not known to live as long as the conversation.
        return self.sign(Event(type=type_), text(payload, "conversation_id") or text(payload, "session_id"), root, root)

    def traces(self) -> "list[str]":
        return [f"{home.USER}/{path}" for path in (".cursor", ".cursor-server", ".local/bin/cursor-agent")]

    def hook_file(self) -> str:
        return home.USER + "/.cursor/hooks.json"

    def registration(self) -> "Registration":
        from ..registration.hook_commands import login_shell_command
        from ..registration.hook_file import HookFile

        # Without `exec`, in case that shell has more to do.
        entry = {"command": login_shell_command(self.name).replace("exec ", "", 1)}
        return HookFile(self.hook_file(), dict.fromkeys(HOOKS, entry), comments=True, version=1)


AGENT = Cursor()
