"""Qwen Code."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import IF_WAITING, Agent, Hook
from .fields import as_code, code, first_question, objects, text
from .user_hooks import RIVAL_HOOK_SECONDS, forbidden_by_policy, has_rival, hooks_turned_off, system_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.hook_file import HookFile
    from .fields import Payload

_QUESTION_TOOLS = ("ask_user_question", "exit_plan_mode")


def _prompt_submitted(payload: "Payload") -> Event:
    if not text(payload, "prompt").strip():  # tool results go back to the model
        return Event(type=events.ANSWERED)
    return Event(type=events.STARTED, turn=text(payload, "prompt_id").rpartition("#")[2])


def _request(payload: "Payload") -> "Event | None":
    if payload.get("agent_id"):
        return None  # a background agent's is refused unseen; any other's Notification follows
    prompt, given = _prompt(code(payload, "tool_name")), payload.get("tool_input")
    prompt.preview = first_question(given) or text(given, "command") or text(given, "file_path") or text(given, "plan")
    if has_rival(AGENT.hook_file(), text(payload, "cwd") + "/.qwen/settings.json"):
        prompt.wait = RIVAL_HOOK_SECONDS
    return prompt


def _notification(payload: "Payload") -> "Event | None":
    type_ = text(payload, "notification_type")
    if type_ == "permission_prompt":
        return _prompt(as_code(text(payload, "message").partition(" permission to use ")[2]))
    # Not idleness: it comes at once after every turn, and is the only sign of Esc.
    return Event(type=events.INTERRUPTED) if type_ == "idle_prompt" else None


def _before_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=code(payload, "tool_name"))  # this hook comes after the answer


def _stop(payload: "Payload") -> Event:
    running = [task for task in objects(payload, "background_tasks") if task.get("status") == "running"]
    return Event(type=events.STOPPED, agents=len(running), schedules=len(objects(payload, "crons")))


def _stop_failure(payload: "Payload") -> Event:
    return Event(type=events.FAILED, reason=code(payload, "error"))


class Qwen(Agent):
    name = "qwen"
    label = "Qwen Code"
    advice = "Restart qwen."
    hooks = (
        Hook("UserPromptSubmit", _prompt_submitted),
        Hook("PermissionRequest", _request),
        Hook("Notification", _notification),
        Hook("PreToolUse", _before_tool, gate=IF_WAITING),
        Hook("Stop", _stop),
        Hook("StopFailure", _stop_failure),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "QWEN_HOME"
    default_folder = "~/.qwen"
    hook_path = "settings.json"
    session_pattern = "projects/*/chats/*.jsonl"
    packages = ("qwen-code",)
    headless_words = (b"-p", b"--prompt")
    is_headless_without_terminal = True

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        if event.type in (events.BLOCKED, events.ANSWERED):  # elsewhere it can be left over from an ended subagent
            event.subagent = text(payload, "agent_id")
        if event.type != events.FAILED:  # that hook's parent is a short-lived helper
            event.pid = parent_pid
        return self.sign(event, text(payload, "session_id"), text(payload, "cwd"))

    def registration(self) -> "HookFile":
        import sys

        from ..registration.hook_commands import shell_command
        from ..registration.hook_file import HookFile

        # Old versions count milliseconds. New ones count seconds, but milliseconds from 1000 on.
        options = {"timeout": 5000, "shell": "powershell"} if sys.platform == "win32" else {"timeout": 5000}
        return HookFile(self.hook_file(), self.hook_groups(shell_command, **options), comments=True)

    def obstacles(self) -> "list[str]":
        from ..registration.hook_file import HookFile

        managed = system_settings("QWEN_CODE_SYSTEM_SETTINGS_PATH", "qwen-code", "QwenCode")
        if HookFile(managed, {}, comments=True).settings().get("disableAllHooks"):
            return [forbidden_by_policy(managed, "disableAllHooks")]
        return hooks_turned_off(self.hook_file(), self.registration().settings())


AGENT = Qwen()


def _prompt(tool: str) -> Event:
    if tool in _QUESTION_TOOLS:
        return Event(type=events.BLOCKED, kind=events.QUESTION, call=tool)
    return Event(type=events.BLOCKED, kind=events.PERMISSION, call=tool, tool=tool)
