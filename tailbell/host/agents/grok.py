"""Grok Build."""

from ...common import bare_os
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..recording import markers
from .base import IF_WAITING, Agent, Hook
from .fields import code, objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload

_POLICY_FILES = ("requirements.toml", "managed_config.toml")


def _prompt_submitted(payload: "Payload") -> Event:
    return Event(type=events.STARTED, follow_up=text(payload, "prompt").startswith("<system-reminder>"))


def _subagent_start(payload: "Payload") -> Event:
    return Event(type=events.DELEGATED, subagent=text(payload, "subagentId"))


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=code(payload, "toolName"))


def _notification(payload: "Payload") -> "Event | None":
    """A prompt, or idleness. A prompt names no tool, so the next one to finish closes it."""
    type_, prompt = text(payload, "notificationType"), Event(type=events.BLOCKED, supersedes=True)
    if type_ == "permission_prompt":
        return prompt.but(kind=events.PERMISSION)
    if type_ == "elicitation_dialog":
        return prompt.but(kind=events.QUESTION)
    return Event(type=events.IDLED) if type_ == "idle_prompt" else None


def _stop(payload: "Payload") -> "Event | None":
    if payload.get("reason", "end_turn") != "end_turn":
        return None  # it comes once more, after the session's end
    running = [text(task, "type") for task in objects(payload, "backgroundTasks")]
    return Event(
        type=events.STOPPED,
        shells=running.count("shell"),
        monitors=running.count("monitor"),
        schedules=len(objects(payload, "sessionCrons")),
    )


def _stop_failure(payload: "Payload") -> Event:
    return Event(type=events.FAILED, reason=code(payload, "error"))


def _stop_cancelled(payload: "Payload") -> Event:
    if payload.get("cancelledBy") == "runtime":  # it gave up, and nobody was there to see it
        return Event(type=events.FAILED, reason=code(payload, "reason"))
    return Event(type=events.INTERRUPTED)


class Grok(Agent):
    name = "grok"
    label = "Grok Build"
    advice = "Restart grok."
    hooks = (
        Hook("UserPromptSubmit", _prompt_submitted),
        Hook("Notification", _notification),
        Hook("PostToolUse", _after_tool, gate=IF_WAITING),
        Hook("PostToolUseFailure", _after_tool, gate=IF_WAITING),
        Hook("PermissionDenied", _after_tool, gate=IF_WAITING),
        Hook("SubagentStart", _subagent_start),
        Hook("Stop", _stop),
        Hook("StopFailure", _stop_failure),
        Hook("StopCancelled", _stop_cancelled),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "GROK_HOME"
    default_folder = "~/.grok"
    hook_path = "hooks/tailbell.json"
    session_pattern = "sessions/*/*/updates.jsonl"
    packages = ("@xai-official/grok",)
    headless_words = (b"-p", b"--single", b"--prompt-file", b"--prompt-json")
    needs_idle_timer = False

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        session, event.pid = text(payload, "sessionId"), parent_pid
        if event.type == events.DELEGATED:
            markers.put(markers.subagent(session, event.subagent))
        elif "subagentType" in payload:
            return self._from_subagent(event, session, payload)
        elif event.type == events.BLOCKED:
            event.unattended = self.is_headless(event)
            # A subagent's prompt comes as the session's own, and may stay open when the session's turn ends.
            event.outlasts_turn = session in markers.sessions_of_subagents().values()
        return self.sign(event, session, text(payload, "cwd"))

    def _from_subagent(self, event: Event, child: str, payload: "Payload") -> "Event | None":
        """Credits a subagent's answers and its end to the session that started it. It is a session of its own."""
        session = markers.sessions_of_subagents().get(child)
        if session is None or event.type not in (events.ANSWERED, events.ENDED):
            return None
        if event.type == events.ENDED:
            bare_os.remove(markers.subagent(session, child))
            event = event.but(type=events.RETURNED, subagent=child)
        return self.sign(event, session, text(payload, "cwd"))

    def registration(self) -> "Registration":
        import json

        from ..registration.base import OwnFile
        from ..registration.hook_commands import shell_command

        hooks = {name: [group] for name, group in self.hook_groups(shell_command, timeout=5).items()}
        return OwnFile(self.hook_file(), json.dumps({"hooks": hooks}, indent=2) + "\n")

    def obstacles(self) -> "list[str]":
        from ..registration import toml
        from .user_hooks import forbidden_by_policy

        paths = [f"{folder}/{name}" for folder in ("/etc/grok", self.folder()) for name in _POLICY_FILES]
        keys = ("allow_managed_hooks_only", "allowManagedHooksOnly")
        return [forbidden_by_policy(path, key) for path in paths for key in keys if toml.load(path).get(key)]


AGENT = Grok()
