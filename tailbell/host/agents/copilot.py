"""GitHub Copilot CLI. It spells a payload's fields in two ways, depending on how the hook is named."""

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import Agent, arguments_of, call_digest, hooks_turned_off, json_file, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from . import Payload

# Never PreToolUse, where any failure denies the tool, nor PermissionRequest, which fires unasked.
HOOKS = ("UserPromptSubmit", "Notification", "PostToolUse", "PostToolUseFailure", "Stop", "ErrorOccurred", "SessionEnd")
# In the camelCase spelling, only a field gives the event away.
_TELLTALES = (
    ("toolResult", "PostToolUse"),
    ("errorContext", "ErrorOccurred"),
    ("stopReason", "Stop"),
    ("prompt", "UserPromptSubmit"),
    ("reason", "SessionEnd"),
)
_RUN_COMMAND = "Run command: "
_QUESTION = "question"
_REFUSAL_SECONDS, _RETRY_SECONDS = 3.0, 30.0


class Copilot(Agent):
    name = "copilot"
    label = "Copilot CLI"
    advice = "Restart copilot."

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        event = _event(payload)
        parent = _field(payload, "parent_agent_id", "parentAgentId")
        if event is None or (parent and event.type not in (events.BLOCKED, events.ANSWERED)):
            return None  # a subagent's turn is not the session's
        if event.type == events.BLOCKED:  # with -p it announces a prompt, and refuses it unseen
            event.unattended = any(word.partition(b"=")[0] in (b"-p", b"--prompt") for word in arguments_of(parent_pid))
        session = parent or _field(payload, "session_id", "sessionId")
        return self.sign(event.but(pid=parent_pid), session, text(payload, "cwd"))

    def traces(self) -> "list[str]":
        return [_folder()]

    def hook_file(self) -> str:
        return _folder() + "/hooks/tailbell.json"

    def registration(self) -> "Registration":
        import json

        from ..registration.base import OwnFile
        from ..registration.hook_commands import posix_command, powershell_command

        # No gate: a finished tool also shows that an error was retried.
        commands = {"bash": posix_command(self.name), "powershell": powershell_command(self.name)}
        hooks = {name: [{"type": "command", **commands, "timeoutSec": 5}] for name in HOOKS}
        return OwnFile(self.hook_file(), json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n")

    def obstacles(self) -> "list[str]":
        paths = (f"{_folder()}/{name}.json" for name in ("settings", "config"))
        return [obstacle for path in paths for obstacle in hooks_turned_off(path, json_file(path))]


AGENT = Copilot()


def _folder() -> str:
    return home.ENVIRON.get("COPILOT_HOME") or home.USER + "/.copilot"


def _field(payload: "Payload", snake: str, camel: str) -> str:
    return text(payload, snake) or text(payload, camel)


def _event(payload: "Payload") -> "Event | None":
    name = text(payload, "hook_event_name") or next((name for field, name in _TELLTALES if field in payload), "")
    if name == "UserPromptSubmit":
        return Event(type=events.STARTED)
    if name == "Notification":
        return _prompt(payload)
    if name in ("PostToolUse", "PostToolUseFailure"):
        return Event(type=events.ANSWERED, call=_call(payload))
    if name == "Stop":
        return Event(type=events.STOPPED)
    if name == "ErrorOccurred":
        return _error(payload)
    return Event(type=events.ENDED) if name == "SessionEnd" else None


def _prompt(payload: "Payload") -> "Event | None":
    type_, message = text(payload, "notification_type"), text(payload, "message")
    prompt = Event(type=events.BLOCKED, kind=events.PERMISSION, supersedes=True, preview=message)
    if type_ == "elicitation_dialog":
        return prompt.but(kind=events.QUESTION, call=_QUESTION)
    if type_ != "permission_prompt":
        return None
    if message.startswith(_RUN_COMMAND):
        command = message[len(_RUN_COMMAND) :]
        return prompt.but(call=_command(command), preview=command)
    return prompt  # it names no tool, so the next one to finish closes it


def _call(payload: "Payload") -> str:
    tool = _field(payload, "tool_name", "toolName")
    if tool in ("ask_user", "AskUserQuestion") or "-" in tool:  # an MCP server's tool may have shown a form
        return _QUESTION
    return _command(text(payload.get("tool_input", payload.get("toolArgs")), "command"))


def _command(command: str) -> str:
    """By its start alone, since a prompt's message may shorten it."""
    return call_digest(" ".join(command.split())[:40])


def _error(payload: "Payload") -> "Event | None":
    """It calls every model error recoverable. Only what follows, or does not, tells whether it was."""
    if payload.get("recoverable") is False:
        return Event(type=events.FAILED)
    if _field(payload, "error_context", "errorContext") != "model_call":
        return None
    words = "".join(char if char.isalnum() else " " for char in text(payload.get("error"), "message")[:200]).split()
    status = next((word for word in words if len(word) == 3 and word.isdigit()), "")
    is_refusal = status.startswith("4") and status not in ("408", "429")
    return Event(type=events.FAILED, wait=_REFUSAL_SECONDS if is_refusal else _RETRY_SECONDS)
