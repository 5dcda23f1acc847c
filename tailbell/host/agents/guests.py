"""Tells whose payload has reached Claude Code's hook, which other agents run or import too.

Claude Code proves that it is the sender: its hooks get the payload's session id in a variable, which an agent
that it merely started would have inherited with another value. Any other sender is known by its marks.
"""

from ...common import bare_os, home
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from . import NAMES, load
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload

_NONE: "set[str]" = set()
# An agent, the marks that it must have, and those that it must lack. The first row that fits counts.
# A mark is a field of the payload, the name of the hook, or a variable.
_MARKS = (
    ("cursor", {"cursor_version"}, _NONE),
    ("grok", {"workspaceRoot"}, _NONE),
    ("codex", {"turn_id"}, _NONE),
    ("copilot", {"timestamp"}, {"transcript_path"}),
    ("copilot", {"timestamp", "stop_reason"}, _NONE),
    ("copilot", {"timestamp", "VSCODE_HANDLES_UNCAUGHT_ERRORS"}, _NONE),  # the editor's chat
    ("gemini", {"BeforeAgent"}, _NONE),
    ("gemini", {"AfterTool"}, _NONE),
    ("gemini", {"AfterAgent"}, _NONE),
    ("gemini", {"timestamp", "details"}, _NONE),
    ("gemini", {"timestamp", "SessionEnd"}, {"permission_mode"}),
    ("qwen", {"timestamp"}, _NONE),
    ("devin", {"DEVIN_PROJECT_DIR"}, {"transcript_path"}),
    ("devin", {"session_id"}, {"cwd", "transcript_path"}),
)


def guest_that_sent(payload: "Payload") -> "str | None":
    """The agent whose marks a payload without that proof has. None if nothing speaks against Claude Code."""
    marks = {*payload, text(payload, "hook_event_name"), *home.ENVIRON}
    return next((name for name, has, lacks in _MARKS if has <= marks and not lacks & marks), None)


def translate(name: str, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
    """The event under the guest's own name. None if it has no adapter, or its own hook reports it."""
    if name not in NAMES:
        return None
    guest = load(name)
    reports_itself = is_ours(bare_os.read(guest.hook_file()).decode("utf-8", "replace"))
    return None if reports_itself else guest.translate(payload, settings, parent_pid)
