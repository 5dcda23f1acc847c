"""Kimi Code."""

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent, Hook
from .fields import call_digest, code, first_question, json_file, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import EventType, Kind
    from ..registration.base import Registration
    from .fields import Payload

_QUESTION_TOOL = "AskUserQuestion"
_REFUSAL_SECONDS = 1.0  # with -p, and in auto mode, a question is refused unseen
_ENDINGS: "dict[str, Kind]" = {"completed": events.DONE, "failed": events.ERROR}
# A subagent has turns of its own, in its parent's session.
_IN_SUBAGENT: "dict[EventType, EventType]" = {
    events.STARTED: events.DELEGATED,
    events.STOPPED: events.RETURNED,
    events.FAILED: events.RETURNED,
    events.INTERRUPTED: events.RETURNED,
}


def _turn_started(payload: "Payload") -> Event:
    return Event(type=events.STARTED, follow_up=payload.get("origin_kind") == "task")


def _question(payload: "Payload") -> "Event | None":
    if payload.get("tool_name") != _QUESTION_TOOL:
        return None
    prompt = Event(type=events.BLOCKED, kind=events.QUESTION, call=_call(payload), wait=_REFUSAL_SECONDS)
    return prompt.but(preview=first_question(payload.get("tool_input")))


def _permission_request(payload: "Payload") -> Event:
    tool, prompt = code(payload, "tool_name"), Event(type=events.BLOCKED, call=_call(payload))
    if tool == "ExitPlanMode":
        return prompt.but(kind=events.QUESTION)
    preview = text(payload.get("tool_input"), "command") or text(payload, "action")
    return prompt.but(kind=events.PERMISSION, tool=tool, preview=preview)


def _answer(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_call(payload))


def _call(payload: "Payload") -> str:
    return call_digest(payload.get("tool_call_id"))


class Kimi(Agent):
    name = "kimi"
    label = "Kimi Code"
    advice = "Restart kimi."
    hooks = (
        Hook("TurnStarted", _turn_started),
        Hook("PermissionRequest", _permission_request),
        Hook("PermissionResult", _answer),
        Hook("PreToolUse", _question, matcher=f"^{_QUESTION_TOOL}$"),
        Hook("PostToolUse", _answer, matcher=f"^{_QUESTION_TOOL}$"),
        Hook("PostToolUseFailure", _answer, matcher=f"^{_QUESTION_TOOL}$"),
        Hook("Stop", events.STOPPED),
        Hook("StopFailure", events.FAILED),
        Hook("Interrupt", events.INTERRUPTED),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "KIMI_CODE_HOME"
    default_folder = "~/.kimi-code"
    hook_path = "config.toml"
    session_pattern = "sessions/*/*/agents/main/wire.jsonl"
    packages = ("kimi-code",)  # not its predecessor, kimi-cli
    is_headless_without_terminal = True  # it overwrites its command line

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        thread = text(payload, "agent_id")
        if thread not in ("", "main"):
            event = event.but(type=_IN_SUBAGENT.get(event.type, event.type), subagent=thread)
        return super().complete(event, payload, settings, parent_pid)

    def ending_at_exit(self, event: Event) -> "Kind":
        """Reads the session's state file, since `kimi -p` often exits before it has run its last hook."""
        sessions, session = self.folder() + "/sessions", home.file_name(event.session)
        paths = (f"{sessions}/{project}/{session}/state.json" for project in home.names_in(sessions))
        state = json_file(next(filter(bare_os.exists, paths), ""))
        return _ENDINGS.get(text(state, "lastTurnReason"), "")

    def registration(self) -> "Registration":
        import sys

        from ..registration.hook_commands import hook_command, system_shell_command
        from ..registration.toml_tables import TomlTables

        # Like Claude Code, it sends TERM to the hooks that still run at its exit.
        command = system_shell_command(self.name) if sys.platform == "win32" else hook_command(self.name)
        # Any other key would keep its whole config from loading.
        tables = [{"event": row.name, "matcher": row.matcher, "command": command, "timeout": 5} for row in self.hooks]
        return TomlTables(self.hook_file(), tables)


AGENT = Kimi()
