"""GitHub Copilot CLI. It spells a payload's fields in two ways, depending on how the hook is named."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent, Hook
from .fields import call_digest, json_file, text
from .user_hooks import hooks_turned_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload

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


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_call(payload))


def _error(payload: "Payload") -> "Event | None":
    """A failure that may still pass. Copilot calls every model error recoverable, so only what follows tells."""
    if payload.get("recoverable") is False:
        return Event(type=events.FAILED)
    if _field(payload, "error_context", "errorContext") != "model_call":
        return None
    words = "".join(char if char.isalnum() else " " for char in text(payload.get("error"), "message")[:200]).split()
    status = next((word for word in words if len(word) == 3 and word.isdigit()), "")
    is_refusal = status.startswith("4") and status not in ("408", "429")
    return Event(type=events.FAILED, wait=_REFUSAL_SECONDS if is_refusal else _RETRY_SECONDS)


class Copilot(Agent):
    name = "copilot"
    label = "Copilot CLI"
    advice = "Restart copilot."
    # Never PreToolUse, where any failure denies the tool, nor PermissionRequest, which fires unasked.
    # No gates: a finished tool also shows that an error was retried.
    hooks = (
        Hook("UserPromptSubmit", events.STARTED),
        Hook("Notification", _prompt),
        Hook("PostToolUse", _after_tool),
        Hook("PostToolUseFailure", _after_tool),
        Hook("Stop", events.STOPPED),
        Hook("ErrorOccurred", _error),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "COPILOT_HOME"
    default_folder = "~/.copilot"
    hook_path = "hooks/tailbell.json"
    session_pattern = "session-state/*/events.jsonl"
    packages = ("@github/copilot", "Caskroom/copilot-cli")
    headless_words = (b"-p", b"--prompt")

    def hook_name(self, payload: "Payload") -> str:
        return text(payload, "hook_event_name") or next((name for field, name in _TELLTALES if field in payload), "")

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        parent = _field(payload, "parent_agent_id", "parentAgentId")
        if parent and event.type not in (events.BLOCKED, events.ANSWERED):
            return None  # a subagent's turn is not the session's
        if event.type == events.BLOCKED:  # with -p it announces a prompt, and refuses it unseen
            event.unattended = self.is_headless(event.but(pid=parent_pid))
        session = parent or _field(payload, "session_id", "sessionId")
        return self.sign(event.but(pid=parent_pid), session, text(payload, "cwd"))

    def registration(self) -> "Registration":
        import json

        from ..registration.base import OwnFile
        from ..registration.hook_commands import posix_command, powershell_command

        commands = {"bash": posix_command(self.name), "powershell": powershell_command(self.name)}
        hooks = {hook.name: [{"type": "command", **commands, "timeoutSec": 5}] for hook in self.hooks}
        return OwnFile(self.hook_file(), json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n")

    def obstacles(self) -> "list[str]":
        paths = (f"{self.folder()}/{name}.json" for name in ("settings", "config"))
        return [obstacle for path in paths for obstacle in hooks_turned_off(path, json_file(path))]


AGENT = Copilot()


def _field(payload: "Payload", snake: str, camel: str) -> str:
    return text(payload, snake) or text(payload, camel)


def _call(payload: "Payload") -> str:
    tool = _field(payload, "tool_name", "toolName")
    if tool in ("ask_user", "AskUserQuestion") or "-" in tool:  # an MCP server's tool may have shown a form
        return _QUESTION
    return _command(text(payload.get("tool_input", payload.get("toolArgs")), "command"))


def _command(command: str) -> str:
    """Identifies a command by its start alone, since a prompt's message may shorten it."""
    return call_digest(" ".join(command.split())[:40])
