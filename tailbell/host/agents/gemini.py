"""Gemini CLI."""

from ...core import events
from ...core.events import Event
from .base import IF_WAITING, Agent, Hook
from .fields import code, nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.hook_file import HookFile
    from .fields import Payload

_HOOK_NAME = "tailbell"
_QUESTIONS = ("ask_user", "exit_plan_mode")  # both a tool's name and its dialog's type
# A prompt names only its type of dialog, so that is what pairs it with a tool.
_DIALOGS = {"run_shell_command": "exec", "write_file": "edit", "replace": "edit"}
_SAME_DIALOG = {"sandbox_expansion": "exec"}


def _notification(payload: "Payload") -> "Event | None":
    if payload.get("notification_type") != "ToolPermission":
        return None
    details = payload.get("details")
    dialog = code(details, "type")
    return Event(
        type=events.BLOCKED,
        kind=events.QUESTION if dialog in _QUESTIONS else events.PERMISSION,
        call=_SAME_DIALOG.get(dialog, dialog),
        supersedes=True,
        preview=text(details, "command") or text(details, "filePath") or text(details, "toolDisplayName"),
    )


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_dialog_of(payload))


def _after_agent(payload: "Payload") -> Event:
    if payload.get("prompt_response") == "[no response text]":  # all that it says of an API error
        return Event(type=events.FAILED, reason="no_response")
    return Event(type=events.STOPPED)


class Gemini(Agent):
    name = "gemini"
    label = "Gemini CLI"
    advice = "Restart gemini. It runs no hook in a folder that you have not trusted: see /permissions."
    hooks = (
        Hook("BeforeAgent", events.STARTED),
        Hook("Notification", _notification),
        Hook("AfterTool", _after_tool, gate=IF_WAITING),
        Hook("AfterAgent", _after_agent),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "GEMINI_CLI_HOME"
    subfolder = ".gemini"
    hook_path = "settings.json"
    session_pattern = "tmp/*/chats/session-*"
    packages = ("gemini-cli",)
    headless_words = (b"-p", b"--prompt")

    def registration(self) -> "HookFile":
        from ..registration.hook_commands import shell_command
        from ..registration.hook_file import HookFile

        return HookFile(self.hook_file(), self.hook_groups(shell_command, name=_HOOK_NAME, timeout=5000), comments=True)

    def obstacles(self) -> "list[str]":
        from ..registration.hook_file import HookFile
        from .user_hooks import forbidden_by_policy, system_settings

        managed = system_settings("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "gemini-cli", "GeminiCli")
        if nested(HookFile(managed, {}, comments=True).settings(), "hooksConfig").get("enabled") is False:
            return [forbidden_by_policy(managed, "hooksConfig.enabled")]
        config = nested(self.registration().settings(), "hooksConfig")
        if config.get("enabled") is False:
            return [f"hooks are turned off: remove hooksConfig.enabled from {self.hook_file()}"]
        if isinstance(config.get("disabled"), list) and _HOOK_NAME in config["disabled"]:
            return [f"tailbell's hooks are turned off: in gemini, run /hooks enable {_HOOK_NAME}"]
        return []


AGENT = Gemini()


def _dialog_of(payload: "Payload") -> str:
    tool = text(payload, "tool_name")
    if tool in _QUESTIONS:
        return tool
    return "mcp" if payload.get("mcp_context") or tool.startswith("mcp_") else _DIALOGS.get(tool, "info")
