"""Payloads that reach Claude Code's hook from other agents, which run or import its hooks."""

from ...common import bare_os
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from . import load
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload


def is_guest(payload: "Payload") -> bool:
    return _sender(payload) != "claude"


def translate(payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
    """The event under its own agent's name, unless that agent's own hook reports it."""
    guest = load(_sender(payload))
    reports_itself = is_ours(bare_os.read(guest.hook_file()).decode("utf-8", "replace"))
    return None if reports_itself else guest.translate(payload, settings, parent_pid)


def _sender(payload: "Payload") -> str:
    """Other agents run or import Claude Code's hooks. Variables cannot tell, since agents start each other."""
    if "cursor_version" in payload:
        return "cursor"
    folder, _, transcript = text(payload, "transcript_path").replace("\\", "/").rpartition("/")
    if transcript.startswith("rollout-"):
        return "codex"
    if "timestamp" in payload:
        if folder.endswith("/chats"):
            return "gemini" if transcript.startswith("session-") else "qwen"
        if transcript in ("", "events.jsonl") or "copilot-chat" in folder:
            return "copilot"
    return "claude"
