"""Qwen Code."""

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import RIVAL_HOOK_SECONDS, Agent, as_code, code, first_question, has_rival, hooks_turned_off, objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.hook_file import HookFile
    from . import Payload

# Event, and when hook.sh starts Python.
HOOKS = (
    ("UserPromptSubmit", ""),
    ("PermissionRequest", ""),
    ("Notification", ""),
    ("PreToolUse", "if-waiting"),
    ("Stop", ""),
    ("StopFailure", ""),
    ("SessionEnd", ""),
)
_QUESTION_TOOLS = ("ask_user_question", "exit_plan_mode")


class Qwen(Agent):
    name = "qwen"
    label = "Qwen Code"
    advice = "Restart qwen."

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        event = _event(payload)
        if event is None:
            return None
        if event.type in (events.BLOCKED, events.ANSWERED):  # elsewhere it can be left over from an ended subagent
            event.subagent = text(payload, "agent_id")
        if event.type != events.FAILED:  # that hook's parent is a short-lived helper
            event.pid = parent_pid
        return self.sign(event, text(payload, "session_id"), text(payload, "cwd"))

    def traces(self) -> "list[str]":
        return [_folder()]

    def hook_file(self) -> str:
        return _folder() + "/settings.json"

    def registration(self) -> "HookFile":
        import sys

        from ..registration.hook_commands import shell_command
        from ..registration.hook_file import HookFile, hook_group

        # Old versions count milliseconds. New ones count seconds, but milliseconds from 1000 on.
        options = {"timeout": 5000, "shell": "powershell"} if sys.platform == "win32" else {"timeout": 5000}
        groups = {name: hook_group(shell_command(self.name, gate), "", **options) for name, gate in HOOKS}
        return HookFile(self.hook_file(), groups, comments=True)

    def obstacles(self) -> "list[str]":
        return hooks_turned_off(self.hook_file(), self.registration().settings())


AGENT = Qwen()


def _folder() -> str:
    folder = home.ENVIRON.get("QWEN_HOME") or "~/.qwen"
    return home.USER + folder[1:] if folder.startswith("~/") else folder


def _event(payload: "Payload") -> "Event | None":
    name = text(payload, "hook_event_name")
    if name == "UserPromptSubmit":
        if not text(payload, "prompt").strip():  # tool results go back to the model
            return Event(type=events.ANSWERED)
        return Event(type=events.STARTED, turn=text(payload, "prompt_id").rpartition("#")[2])
    if name == "PermissionRequest":
        return _request(payload)
    if name == "Notification":
        return _notification(payload)
    if name == "PreToolUse":  # it comes after the answer
        return Event(type=events.ANSWERED, call=code(payload, "tool_name"))
    if name == "Stop":
        running = [task for task in objects(payload, "background_tasks") if task.get("status") == "running"]
        return Event(type=events.STOPPED, agents=len(running), schedules=len(objects(payload, "crons")))
    if name == "StopFailure":
        return Event(type=events.FAILED, reason=code(payload, "error"))
    return Event(type=events.ENDED) if name == "SessionEnd" else None


def _request(payload: "Payload") -> "Event | None":
    if payload.get("agent_id"):
        return None  # a background agent's is refused unseen; any other's Notification follows
    prompt, given = _prompt(code(payload, "tool_name")), payload.get("tool_input")
    prompt.preview = first_question(given) or text(given, "command") or text(given, "file_path") or text(given, "plan")
    if prompt.kind == events.PERMISSION and has_rival(AGENT.hook_file(), text(payload, "cwd") + "/.qwen/settings.json"):
        prompt.wait = RIVAL_HOOK_SECONDS
    return prompt


def _notification(payload: "Payload") -> "Event | None":
    type_ = text(payload, "notification_type")
    if type_ == "permission_prompt":
        return _prompt(as_code(text(payload, "message").partition(" permission to use ")[2]))
    # Not idleness: it comes at once after every turn, and is the only sign of Esc.
    return Event(type=events.INTERRUPTED) if type_ == "idle_prompt" else None


def _prompt(tool: str) -> Event:
    if tool in _QUESTION_TOOLS:
        return Event(type=events.BLOCKED, kind=events.QUESTION, call=tool)
    return Event(type=events.BLOCKED, kind=events.PERMISSION, call=tool, tool=tool)
