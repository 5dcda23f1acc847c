"""Claude Code 2.1.160 and later: the terminal, the editor's chat panel and `claude -p`."""

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from . import (
    RESTING,
    RIVAL_HOOK_SECONDS,
    WAITING,
    WORKING,
    Agent,
    Status,
    call_digest,
    code,
    first_question,
    has_rival,
    hooks_turned_off,
    json_file,
    load,
    objects,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import Kind
    from ..registration.base import Registration
    from . import Payload

QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_INSTANT_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit", "Glob", "Grep")
_INSTANT_SECONDS = 4.0
_REMINDERS: "dict[str, Kind]" = {
    "permission_prompt": events.PERMISSION,
    "elicitation_dialog": events.QUESTION,
    "agent_needs_input": events.QUESTION,
}
_STATES = {"waiting": WAITING, "busy": WORKING, "idle": RESTING, "shell": RESTING}

# These run at every tool call, so they stand in the registered command itself, which then opens no file.
_IF_PANEL = '[ "$CLAUDE_CODE_ENTRYPOINT" = claude-vscode ]'
_IF_WAITING = 'set -- "$HOME/.tailbell/waiting/$CLAUDE_CODE_SESSION_ID"*; [ -e "$1" ]'

# Event, matcher, and when to start Python. Only events that 2.1.160 knows: any other, such
# as Interrupt, opens a dialog that blocks every start.
HOOKS = (
    ("UserPromptSubmit", "", ""),
    ("PreToolUse", "|".join(QUESTION_TOOLS + _INSTANT_TOOLS), _IF_PANEL),
    ("PermissionRequest", "", ""),
    ("Elicitation", "", ""),
    ("ElicitationResult", "", ""),
    ("Notification", "", ""),
    ("PostToolUse", "", _IF_WAITING),
    ("PostToolUseFailure", "", _IF_WAITING),
    ("PostToolBatch", "", _IF_WAITING),
    ("SubagentStop", "", _IF_WAITING),
    ("Stop", "", ""),
    ("StopFailure", "", ""),
    ("SessionEnd", "", ""),
)


class ClaudeCode(Agent):
    name = "claude"
    label = "Claude Code"

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        sender = _sender(payload)
        if sender != self.name:
            guest = load(sender)
            reports_itself = is_ours(bare_os.read(guest.hook_file()).decode("utf-8", "replace"))
            return None if reports_itself else guest.translate(payload, settings, parent_pid)
        event = _event(payload, settings)
        if event is None:
            return None
        self.sign(event, text(payload, "session_id"), text(payload, "cwd"), _launched_in())
        if "agent_id" in payload:
            event.subagent = text(payload, "agent_id")
        if is_unattended():
            event.unattended = True
        pid = home.ENVIRON.get("CLAUDE_PID", "")
        if pid.isdigit():
            event.pid = int(pid)
        elif bare_os.exists(_status_file(parent_pid)):  # 2.1.160 has no CLAUDE_PID
            event.pid = parent_pid
        if event.killed and _in_panel():
            # An old panel reports no interrupt, so a turn that looks open may have been stopped long ago.
            event.killed = self.status(event) is not None
        return event

    def status(self, event: Event) -> "Status | None":
        """From a file that is undocumented, so nothing about it is taken on trust."""
        file = json_file(_status_file(event.pid))
        state, millis = _STATES.get(text(file, "status")), file.get("statusUpdatedAt", file.get("updatedAt"))
        if state is None or file.get("sessionId", event.session) != event.session:
            return None
        return Status(state=state, since=millis / 1000 if isinstance(millis, (int, float)) else 0.0)

    def traces(self) -> "list[str]":
        others = (".claude.json", ".local/bin/claude", ".local/share/claude")
        extensions = (f"{editor}/extensions/anthropic.claude-code-*" for editor in (".vscode", ".vscode-server"))
        return [folder(), *(f"{home.USER}/{path}" for path in (*others, *extensions))]

    def hook_file(self) -> str:
        return folder() + "/settings.json"

    def registration(self) -> "Registration":
        from ..registration.hook_commands import approval_command, hook_command
        from ..registration.hook_file import HookFile, hook_group

        groups = {name: hook_group(hook_command(self.name, gate), matcher, timeout=5) for name, matcher, gate in HOOKS}
        groups["SessionEnd"]["hooks"][0]["timeout"] = 20  # in a batch job it waits for the channels
        settings = home.settings()
        if settings.approve:
            command = approval_command(self.name)
            groups["PermissionRequest"]["hooks"] += hook_group(command, timeout=int(settings.approve_ttl) + 30)["hooks"]
        return HookFile(self.hook_file(), groups)

    def obstacles(self) -> "list[str]":
        return [obstacle for path in _settings_files() for obstacle in hooks_turned_off(path, json_file(path))]


AGENT = ClaudeCode()


def folder() -> str:
    return home.ENVIRON.get("CLAUDE_CONFIG_DIR") or home.USER + "/.claude"


def is_unattended() -> bool:
    attended = home.ENVIRON.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "0" if attended else home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"


def _event(payload: "Payload", settings: Settings) -> "Event | None":
    name = text(payload, "hook_event_name")
    if name == "UserPromptSubmit":
        return Event(type=events.STARTED, follow_up=text(payload, "prompt").lstrip().startswith("<task-notification>"))
    if name == "PreToolUse":
        return _before_tool(payload)
    if name == "PermissionRequest":
        prompt = _tool_prompt(payload)
        may_be_answered = prompt.kind == events.PERMISSION and has_rival(*_settings_files())
        return prompt.but(wait=RIVAL_HOOK_SECONDS) if may_be_answered else prompt
    if name == "Elicitation":
        return Event(type=events.BLOCKED, kind=events.QUESTION, call=_form(payload), preview=text(payload, "message"))
    if name == "ElicitationResult":
        return Event(type=events.ANSWERED, call=_form(payload))
    if name == "Notification":
        return _notification(text(payload, "notification_type"))
    if name in ("PostToolUse", "PostToolUseFailure"):
        return _after_tool(payload, settings)
    if name == "PostToolBatch":
        return Event(type=events.ANSWERED)
    if name == "SubagentStop":
        return _after_subagent(payload, settings)
    if name == "Stop":
        return _stop(payload)
    if name == "StopFailure":
        return Event(type=events.FAILED, reason=code(payload, "error"))
    if name == "SessionEnd":
        reason = payload.get("reason")
        return Event(type=events.ENDED, killed=reason == "other", cleared=reason == "clear")
    return None


def _before_tool(payload: "Payload") -> "Event | None":
    """Some chat panels fire no hook for a prompt. There, an instant tool that does not finish gives it away."""
    tool = text(payload, "tool_name")
    if tool in QUESTION_TOOLS:
        return _tool_prompt(payload)
    if tool in _INSTANT_TOOLS and _in_panel() and payload.get("permission_mode", "default") in ("default", "plan"):
        return _tool_prompt(payload).but(guess=True, wait=_INSTANT_SECONDS)
    return None


def _tool_prompt(payload: "Payload") -> Event:
    tool, given = code(payload, "tool_name"), payload.get("tool_input")
    event = Event(type=events.BLOCKED, call=_call(payload))
    if tool in QUESTION_TOOLS:
        return event.but(kind=events.QUESTION, preview=first_question(given) or text(given, "plan"))
    preview = text(given, "command") or text(given, "file_path") or text(given, "url")
    return event.but(kind=events.PERMISSION, tool=tool, preview=preview)


def _call(payload: "Payload") -> str:
    """A PermissionRequest has no call id, and the input of a question or plan changes with its answer."""
    tool = text(payload, "tool_name")
    return tool if tool in QUESTION_TOOLS else call_digest(tool, payload.get("tool_input"))


def _form(payload: "Payload") -> str:
    return call_digest(payload.get("mcp_server_name"))


def _notification(type_: str) -> "Event | None":
    if type_ in _REMINDERS:
        return Event(type=events.BLOCKED, kind=_REMINDERS[type_], reminder=True, call=type_)
    return Event(type=events.IDLED) if type_ == "idle_prompt" else None


def _after_tool(payload: "Payload", settings: Settings) -> Event:
    event = Event(type=events.ANSWERED, call=_call(payload))
    millis = payload.get("duration_ms") if payload.get("tool_name") == "Bash" else None
    if isinstance(millis, (int, float)) and 0 < settings.slow_command_seconds * 1000 <= millis:
        command = text(payload.get("tool_input"), "command")
        return event.but(type=events.NOTED, reason="slow_command", seconds=millis / 1000, preview=command)
    return event


def _after_subagent(payload: "Payload", settings: Settings) -> "Event | None":
    subagent = text(payload, "agent_id")
    if not subagent:
        return None
    # Claude Code's own helpers, and agents in the foreground, are not in this list.
    if settings.background_agents and any(task.get("id") == subagent for task in objects(payload, "background_tasks")):
        return Event(type=events.NOTED, reason="background_agent")
    return Event(type=events.ANSWERED)


def _stop(payload: "Payload") -> Event:
    tasks = objects(payload, "background_tasks")
    running = [text(task, "type") for task in tasks if task.get("status", "running") in ("running", "pending")]
    agents, monitors = running.count("subagent") + running.count("workflow"), running.count("monitor")
    return Event(
        type=events.STOPPED,
        agents=agents,
        monitors=monitors,
        shells=len(running) - agents - monitors,  # an unknown type may never end, like a server
        schedules=len(objects(payload, "session_crons")),
    )


def _sender(payload: "Payload") -> str:
    """Other agents run or import Claude Code's hooks. Variables cannot tell, since agents start each other."""
    if "cursor_version" in payload:
        return "cursor"
    folder, _, transcript = text(payload, "transcript_path").replace("\\", "/").rpartition("/")
    if transcript.startswith("rollout-"):
        return "codex"
    if "timestamp" in payload:
        if folder.endswith("/chats"):
            return "gemini" if transcript.startswith("session-") else "qwen"
        if transcript in ("", "events.jsonl") or "copilot-chat" in folder:
            return "copilot"
    return "claude"


def _settings_files() -> "list[str]":
    project = _launched_in()
    names = ("settings.json", "settings.local.json") if project else ()
    return [AGENT.hook_file(), *(f"{project}/.claude/{name}" for name in names)]


def _launched_in() -> str:
    return home.ENVIRON.get("CLAUDE_PROJECT_DIR", "")


def _in_panel() -> bool:
    return home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode"


def _status_file(pid: int) -> str:
    return f"{folder()}/sessions/{pid}.json"
