"""Cline's CLI. It runs a file for each hook, and has none for a permission prompt."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import IF_WAITING, Agent, Hook
from .fields import call_digest, nested, text
from .surroundings import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload

_AUTO_ANSWER_SECONDS = 1.0  # with no terminal it answers its own question
_FILES = {  # by the name that a payload has for its hook
    "agent_start": "TaskStart",
    "agent_resume": "TaskResume",
    "tool_call": "PreToolUse",
    "tool_result": "PostToolUse",
    "agent_end": "TaskComplete",
    "agent_error": "TaskError",
    "agent_abort": "TaskCancel",
    "session_shutdown": "SessionShutdown",
}


def _before_tool(payload: "Payload") -> "Event | None":
    call = nested(payload, "tool_call")
    if call.get("name") != "ask_question":
        return None
    prompt = Event(type=events.BLOCKED, kind=events.QUESTION, call=call_digest(call.get("id")))
    return prompt.but(wait=_AUTO_ANSWER_SECONDS, preview=text(call.get("input"), "question"))


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=call_digest(nested(payload, "tool_result").get("id")))


class Cline(Agent):
    name = "cline"
    label = "Cline"
    advice = "Restart cline."
    hooks = (
        Hook("TaskStart", events.STARTED),
        Hook("TaskResume", events.STARTED),
        Hook("PreToolUse", _before_tool),
        Hook("PostToolUse", _after_tool, gate=IF_WAITING),
        Hook("TaskComplete", events.STOPPED),
        Hook("TaskError", events.FAILED),
        Hook("TaskCancel", events.INTERRUPTED),
        Hook("SessionShutdown", events.ENDED),  # at Esc too
    )
    folder_variable = "CLINE_DIR"
    default_folder = "~/.cline"
    hook_path = "hooks/TaskStart.sh"
    session_pattern = "data/sessions/*/*.messages.json"
    is_headless_without_terminal = True

    def hook_name(self, payload: "Payload") -> str:
        return _FILES.get(text(payload, "hookName"), "")

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        if payload.get("parent_agent_id"):
            if event.type not in (events.BLOCKED, events.ANSWERED):
                return None  # a subagent's turn is not the session's
            event.subagent = text(payload, "agent_id")
        session = text(payload.get("sessionContext"), "rootSessionId") or text(payload, "taskId")
        self.sign(event, session, text(payload.get("workspaceInfo"), "rootPath"))
        if _is_hub(parent_pid):
            event.place = {}
        elif parent_pid > 1:  # it does not wait for its last hooks, which may start as orphans
            event.pid = parent_pid
        return event

    def registration(self) -> "Registration":
        from ..registration.hook_scripts import HookScripts

        return HookScripts(self.hook_file(), self.name, {hook.name: hook.gate for hook in self.hooks})


AGENT = Cline()


def _is_hub(pid: int) -> bool:
    """Whether it is the daemon that runs background sessions, and has the variables of whoever started it."""
    return b"--cline-hub-daemon" in arguments_of(pid)
