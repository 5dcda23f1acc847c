"""Gemini CLI."""

import sys

from ...common import home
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
_ERROR_REPORT = "gemini-client-error-Turn.run-sendMessageStream-"  # then the time, with dashes for ":" and "."
_REPORT_LEAD_MILLIS = 500  # its hook follows within some 20 ms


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
    if payload.get("prompt_response") == "[no response text]":  # all that the payload says of an API error
        return Event(type=events.FAILED, reason="no_response")
    if _has_just_reported_an_error(text(payload, "timestamp")):
        return Event(type=events.FAILED)
    return Event(type=events.STOPPED, follow_up=payload.get("stop_hook_active") is True)


class Gemini(Agent):
    name = "gemini"
    label = "Gemini CLI"
    advice = "Restart gemini. It runs no hook in a folder that you have not trusted: see /permissions."
    hooks = (
        Hook("SessionStart", events.OPENED),  # it makes the session's file before any prompt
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
    is_headless_without_terminal = True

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


def _has_just_reported_an_error(timestamp: str) -> bool:
    """An error in mid-reply shows only as a report in the temporary folder. That is a transcript, and stays unread."""
    folder = next(filter(None, map(home.ENVIRON.get, ("TMPDIR", "TMP", "TEMP"))), "/tmp")
    now = _millis_of_day(timestamp)
    for name in home.names_in(folder) if now else ():
        if name.startswith(_ERROR_REPORT + timestamp[:11]):
            lead = now - _millis_of_day(name[len(_ERROR_REPORT) :])
            if 0 <= lead < _REPORT_LEAD_MILLIS and _is_own(f"{folder}/{name}"):
                return True
    return False


def _millis_of_day(timestamp: str) -> int:
    """The milliseconds since midnight of a time such as 2027-01-02T14:20:13.942Z, however spelt. 0 if it is none."""
    try:
        hours, minutes, seconds = (int(timestamp[at : at + 2]) for at in (11, 14, 17))
        return ((hours * 60 + minutes) * 60 + seconds) * 1000 + int(timestamp[20:23])
    except ValueError:
        return 0


def _is_own(path: str) -> bool:
    from ...common import processes

    return sys.platform == "win32" or processes.is_mine(path)


def _dialog_of(payload: "Payload") -> str:
    tool = text(payload, "tool_name")
    if tool in _QUESTIONS:
        return tool
    return "mcp" if payload.get("mcp_context") or tool.startswith("mcp_") else _DIALOGS.get(tool, "info")
