"""Gemini CLI."""

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import Agent, code, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.hook_file import HookFile
    from . import Payload

# Event, and when hook.sh starts Python.
HOOKS = (
    ("BeforeAgent", ""),
    ("Notification", ""),
    ("AfterTool", "if-waiting"),
    ("AfterAgent", ""),
    ("SessionEnd", ""),
)
_HOOK_NAME = "tailbell"
_QUESTIONS = ("ask_user", "exit_plan_mode")  # both a tool's name and its dialog's type
# A prompt names only its type of dialog, so that is what pairs it with a tool.
_DIALOGS = {"run_shell_command": "exec", "write_file": "edit", "replace": "edit"}
_SAME_DIALOG = {"sandbox_expansion": "exec"}


class Gemini(Agent):
    name = "gemini"
    label = "Gemini CLI"
    advice = "Restart gemini. It runs no hook in a folder that you have not trusted: see /permissions."

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        event = _event(payload)
        return event and self.sign(event.but(pid=parent_pid), text(payload, "session_id"), text(payload, "cwd"))

    def traces(self) -> "list[str]":
        return [_folder()]

    def hook_file(self) -> str:
        return _folder() + "/settings.json"

    def registration(self) -> "HookFile":
        from ..registration.hook_commands import shell_command
        from ..registration.hook_file import HookFile, hook_group

        groups = {
            name: hook_group(shell_command(self.name, gate), name=_HOOK_NAME, timeout=5000) for name, gate in HOOKS
        }
        return HookFile(self.hook_file(), groups, comments=True)

    def obstacles(self) -> "list[str]":
        config = self.registration().settings().get("hooksConfig")
        config = config if isinstance(config, dict) else {}
        if config.get("enabled") is False:
            return [f"hooks are turned off: remove hooksConfig.enabled from {self.hook_file()}"]
        if isinstance(config.get("disabled"), list) and _HOOK_NAME in config["disabled"]:
            return [f"tailbell's hooks are turned off: in gemini, run /hooks enable {_HOOK_NAME}"]
        return []


AGENT = Gemini()


def _folder() -> str:
    return (home.ENVIRON.get("GEMINI_CLI_HOME") or home.USER) + "/.gemini"


def _event(payload: "Payload") -> "Event | None":
    name = text(payload, "hook_event_name")
    if name == "BeforeAgent":
        return Event(type=events.STARTED)
    if name == "Notification" and payload.get("notification_type") == "ToolPermission":
        return _prompt(payload.get("details"))
    if name == "AfterTool":
        return Event(type=events.ANSWERED, call=_dialog_of(payload))
    if name == "AfterAgent":
        if payload.get("prompt_response") == "[no response text]":  # all that it says of an API error
            return Event(type=events.FAILED, reason="no_response")
        return Event(type=events.STOPPED)
    return Event(type=events.ENDED) if name == "SessionEnd" else None


def _prompt(details: object) -> Event:
    dialog = code(details, "type")
    return Event(
        type=events.BLOCKED,
        kind=events.QUESTION if dialog in _QUESTIONS else events.PERMISSION,
        call=_SAME_DIALOG.get(dialog, dialog),
        supersedes=True,
        preview=text(details, "command") or text(details, "filePath") or text(details, "toolDisplayName"),
    )


def _dialog_of(payload: "Payload") -> str:
    tool = text(payload, "tool_name")
    if tool in _QUESTIONS:
        return tool
    return "mcp" if payload.get("mcp_context") or tool.startswith("mcp_") else _DIALOGS.get(tool, "info")
