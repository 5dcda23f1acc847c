"""Claude Code 2.1.160 and later: the terminal, the editor's chat panel and `claude -p`."""

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from . import claude_hooks
from .base import RAN, RESTING, WAITING, WORKING, Agent, Hook, Status
from .fields import call_digest, code, first_question, json_file, nested, objects, text
from .surroundings import arguments_of, claude_pid, in_claude_panel, under_headless_claude
from .user_hooks import RIVAL_HOOK_SECONDS, hooks_turned_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import Kind
    from ..registration.base import Registration
    from .base import State
    from .dialog import Dialog
    from .fields import Payload

QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_INSTANT_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit", "Glob", "Grep")
_INSTANT_SECONDS = 4.0
_REMINDERS: "dict[str, Kind]" = {
    "permission_prompt": events.PERMISSION,
    "elicitation_dialog": events.QUESTION,
    "agent_needs_input": events.QUESTION,
}
_HOOKS_THAT_CAN_ANSWER = ("PermissionRequest", "Elicitation")
_LONGEST_PROMPT_SECONDS = 14 * 24 * 3600  # a hook's time limit must fit in 31 bits of milliseconds
_SESSION_END_SECONDS = 15.0  # in a batch job that hook waits for the channels
_PANES = ("tmux", "iterm2")
_STATES: "dict[str, State]" = {"waiting": WAITING, "busy": WORKING, "idle": RESTING, "shell": RESTING}

# These run at every tool call, so they stand in the registered command itself, which then opens no file.
# Without :- Grok, which runs them too, would show an error for each variable that it lacks.
_IF_PANEL = '[ "${CLAUDE_CODE_ENTRYPOINT:-}" = claude-vscode ]'
_IF_WAITING = 'set -- "$HOME/.tailbell/waiting/${CLAUDE_CODE_SESSION_ID:-}"*; [ -e "$1" ]'


def _prompt_submitted(payload: "Payload") -> Event:
    return Event(type=events.STARTED, follow_up=text(payload, "prompt").lstrip().startswith("<task-notification>"))


def _tool_prompt(payload: "Payload") -> Event:
    tool, given = code(payload, "tool_name"), payload.get("tool_input")
    event = Event(type=events.BLOCKED, call=_call(payload))
    if tool in QUESTION_TOOLS:
        return event.but(kind=events.QUESTION, preview=first_question(given) or text(given, "plan"))
    preview = text(given, "command") or text(given, "file_path") or text(given, "url")
    return event.but(kind=events.PERMISSION, tool=tool, preview=preview)


def _before_tool(payload: "Payload") -> "Event | None":
    """The prompt that a tool's start stands for, if any.

    Some chat panels fire no hook for a prompt. There, an instant tool that does not finish gives it away.
    """
    tool = text(payload, "tool_name")
    if tool in QUESTION_TOOLS:
        return _tool_prompt(payload)
    may_ask = payload.get("permission_mode", "default") in ("default", "plan")
    if tool in _INSTANT_TOOLS and in_claude_panel() and may_ask:
        return _tool_prompt(payload).but(guess=True, wait=_INSTANT_SECONDS)
    return None


def _form_shown(payload: "Payload") -> Event:
    return Event(type=events.BLOCKED, kind=events.QUESTION, call=_form(payload), preview=text(payload, "message"))


def _form_answered(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_form(payload))


def _notification(payload: "Payload") -> "Event | None":
    type_ = text(payload, "notification_type")
    if type_ in _REMINDERS:
        return Event(type=events.BLOCKED, kind=_REMINDERS[type_], reminder=True, call=type_)
    return Event(type=events.IDLED) if type_ == "idle_prompt" else None


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_call(payload), reason=RAN)


def _after_subagent(payload: "Payload") -> "Event | None":
    return Event(type=events.ANSWERED) if text(payload, "agent_id") else None


def _stop(payload: "Payload") -> Event:
    tasks = objects(payload, "background_tasks")
    running = [text(task, "type") for task in tasks if task.get("status", "running") in ("running", "pending")]
    running = [type_ for type_ in running if type_ != "teammate"]  # listed even at rest
    agents, monitors = running.count("subagent") + running.count("workflow"), running.count("monitor")
    return Event(
        type=events.STOPPED,
        agents=agents,
        monitors=monitors,
        shells=len(running) - agents - monitors,  # an unknown type may never end, like a server
        schedules=len(objects(payload, "session_crons")),
    )


def _before_compaction(payload: "Payload") -> "Event | None":
    """/compact is a turn of its own, with no other hook."""
    return Event(type=events.STARTED) if _is_asked_for(payload) else None


def _after_compaction(payload: "Payload") -> "Event | None":
    return Event(type=events.STOPPED) if _is_asked_for(payload) else None


def _is_asked_for(compaction: "Payload") -> bool:
    return compaction.get("trigger") == "manual" and "agent_id" not in compaction


def _stop_failure(payload: "Payload") -> Event:
    return Event(type=events.FAILED, reason=code(payload, "error"))


def _session_end(payload: "Payload") -> Event:
    reason = payload.get("reason")
    return Event(type=events.ENDED, killed=reason == "other", cleared=reason == "clear")


class ClaudeCode(Agent):
    name = "claude"
    label = "Claude Code"
    # Only events that 2.1.160 knows: any other, such as Interrupt, opens a dialog that blocks every start.
    hooks = (
        Hook("UserPromptSubmit", _prompt_submitted),
        Hook("PreToolUse", _before_tool, matcher="|".join(QUESTION_TOOLS + _INSTANT_TOOLS), gate=_IF_PANEL),
        Hook("PermissionRequest", _tool_prompt),
        Hook("Elicitation", _form_shown),
        Hook("ElicitationResult", _form_answered),
        Hook("Notification", _notification),
        Hook("PostToolUse", _after_tool, gate=_IF_WAITING),
        Hook("PostToolUseFailure", _after_tool, gate=_IF_WAITING),
        Hook("PostToolBatch", events.ANSWERED, gate=_IF_WAITING),
        Hook("SubagentStop", _after_subagent, gate=_IF_WAITING),
        Hook("Stop", _stop),
        Hook("StopFailure", _stop_failure),
        Hook("PreCompact", _before_compaction, matcher="manual"),
        Hook("PostCompact", _after_compaction, matcher="manual"),
        Hook("SessionEnd", _session_end),
    )
    folder_variable = "CLAUDE_CONFIG_DIR"
    default_folder = "~/.claude"
    hook_path = "settings.json"
    session_pattern = "projects/*/*.jsonl"
    other_traces = (
        ".claude.json",
        ".local/share/claude",
        ".vscode/extensions/anthropic.claude-code-*",
        ".vscode-server/extensions/anthropic.claude-code-*",
    )
    needs_idle_timer = False
    takes_answers = takes_phone_answers = True
    question_tools = QUESTION_TOOLS

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        session = text(payload, "session_id")
        if not session or home.ENVIRON.get("CLAUDE_CODE_SESSION_ID") != session:
            from . import guests

            guest = guests.guest_that_sent(payload)
            if guest:
                return guests.translate(guest, payload, settings, parent_pid)
        return super().translate(payload, settings, parent_pid)

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        event = _quiet_notice(event, payload, settings) or event
        cwd = text(payload, "cwd")
        if "agent_id" in payload:
            event.subagent, cwd = text(payload, "agent_id"), _outside_subagents_worktree(cwd)
        elif "agent_type" in payload:
            event.teammate = True
        self.sign(event, text(payload, "session_id"), cwd, _launched_in())
        if claude_pid():
            event.pid = claude_pid()
        elif bare_os.exists(_status_file(parent_pid)):  # 2.1.160 has no CLAUDE_PID
            event.pid = parent_pid
        if self.is_headless(event) and (event.type == events.ENDED or not _has_host_that_asks(event.pid)):
            event.unattended = True
        elif self._may_be_answered_unasked(event, self.hook_name(payload)):
            event.wait = RIVAL_HOOK_SECONDS
        needs_input = event.call == "agent_needs_input" and " needs your input" in text(payload, "message")
        if needs_input and not self._shows_dialog(event):
            return None  # the list of agents tells of another session's prompt, which rings by itself
        if event.type == events.STARTED:
            event.behind_dialog = self._shows_dialog(event)
        if event.killed:
            status = self.status(event)
            # An old panel reports no interrupt, so a turn that looks open may have been stopped long ago.
            event.killed = status.state != RESTING if status else not in_claude_panel()
        if event.project:
            event.given_name, event.topic = self.names(event) or ("", "")
        return event

    def status(self, event: Event) -> "Status | None":
        """Its state, or None behind a menu that the person has open, which hides whether it is at rest."""
        file = _own_status(event)
        return None if file.get("waitingFor") == "dialog open" else _as_status(file)

    def dialog_status(self, prompt: Event) -> "Status | None":
        return _as_status(_own_status(prompt))

    def names(self, event: Event) -> "tuple[str, str] | None":
        file = _own_status(event) if event.pid else {}
        name, source = text(file, "name"), text(file, "nameSource")
        return (name if source == "user" else "", name if source == "auto" else "") if file else None

    def state_problem(self) -> "str | None":
        for name in home.names_in(self.folder() + "/sessions"):
            pid, _, extension = name.partition(".")
            if extension == "json" and pid.isdecimal() and bare_os.is_alive(int(pid)):
                file = json_file(_status_file(int(pid)))
                status = self.dialog_status(Event(pid=int(pid), session=text(file, "sessionId")))
                if not (status and status.since):
                    return f"its state in sessions/{name} is no longer understood"
        return None

    def status_at_stop(self, stop: Event) -> "Status | None":
        return None if _leads_resting_panes(stop) else self.status(stop)

    def is_headless(self, event: Event) -> bool:
        """Whether it is `claude -p` or the SDK. `claude --bg` calls itself unattended, but a person can attach."""
        attended = home.ENVIRON.get("CLAUDE_CODE_SESSION_ATTENDED")
        if not attended:
            return under_headless_claude()
        return attended == "0" and home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") != "cli"

    def _shows_dialog(self, event: Event) -> bool:
        status = self.dialog_status(event)
        return status is not None and status.state == WAITING

    def _may_be_answered_unasked(self, event: Event, hook: str) -> bool:
        """Whether it is a prompt that a program may answer before a person could: the SDK's host, or another hook."""
        if hook not in _HOOKS_THAT_CAN_ANSWER:
            return False
        return self.is_headless(event) or claude_hooks.has_rival_hook(hook, self.folder(), _settings_files(), event.pid)

    def seconds_to_linger(self, event: Event) -> float:
        if event.type == events.ENDED:
            return _SESSION_END_SECONDS
        # A plugin's SessionEnd is cut short, whatever time it asks for.
        return self.linger_seconds if event.unattended and "CLAUDE_PLUGIN_ROOT" in home.ENVIRON else 0.0

    def dialog(self, payload: "Payload", prompt: Event) -> "Dialog | None":
        from .claude_dialog import ClaudeDialog, stays_usable

        return ClaudeDialog(payload) if stays_usable(prompt, self.is_headless(prompt)) else None

    def registration(self) -> "Registration":
        from ..registration.hook_commands import approval_command, hook_command
        from ..registration.hook_file import HookFile, hook_group
        from .claude_panel import has_old_panel

        groups = self.hook_groups(hook_command, timeout=5)
        if not has_old_panel():  # which spares every Read and Edit a shell
            groups["PreToolUse"]["matcher"] = "|".join(QUESTION_TOOLS)
        groups["SessionEnd"]["hooks"][0]["timeout"] = int(_SESSION_END_SECONDS) + 5
        settings = home.settings()
        if settings.answer or settings.approve:
            seconds = _LONGEST_PROMPT_SECONDS if settings.answer else int(settings.approve_ttl) + 30
            groups["PermissionRequest"]["hooks"] += hook_group(approval_command(self.name), timeout=seconds)["hooks"]
        return HookFile(self.hook_file(), groups)

    def obstacles(self) -> "list[str]":
        own = [obstacle for path in _settings_files() for obstacle in hooks_turned_off(path, json_file(path))]
        return claude_hooks.forbidding_policies(self.folder()) + own


AGENT = ClaudeCode()


def _has_host_that_asks(pid: int) -> bool:
    """Whether a headless run hands its prompts to a program, such as an editor, and does not just refuse them."""
    return not under_headless_claude() or any(
        word.startswith(b"--permission-prompt-tool") for word in arguments_of(pid)
    )


def _as_status(file: "Payload") -> "Status | None":
    state, millis = _STATES.get(text(file, "status")), file.get("statusUpdatedAt", file.get("updatedAt"))
    if state is None:
        return None
    return Status(state=state, since=millis / 1000 if isinstance(millis, (int, float)) else 0.0)


def _leads_resting_panes(stop: Event) -> bool:
    """Whether the session leads teammates in panes, none of which works. It calls itself busy while any exists."""
    folder = AGENT.folder() + "/teams"
    for name in home.names_in(folder):
        team = json_file(f"{folder}/{name}/config.json")
        if team.get("leadSessionId") == stop.session or nested(team, "leadProcess").get("pid") == stop.pid:
            in_panes = [member for member in objects(team, "members") if member.get("backendType") in _PANES]
            if in_panes and all(member.get("isActive") is False for member in in_panes):
                return True
    return False


def _outside_subagents_worktree(folder: str) -> str:
    """The folder, or the repository's if it is one that was made for a subagent and will be thrown away."""
    repository, is_inside, _ = folder.replace("\\", "/").partition("/.claude/worktrees/agent-")
    return _launched_in() or repository if is_inside else folder


def _call(payload: "Payload") -> str:
    """A PermissionRequest has no call id, and the input of a question or plan changes with its answer."""
    tool = text(payload, "tool_name")
    return tool if tool in QUESTION_TOOLS else call_digest(tool, payload.get("tool_input"))


def _form(payload: "Payload") -> str:
    return call_digest(payload.get("mcp_server_name"))


def _quiet_notice(event: Event, payload: "Payload", settings: Settings) -> "Event | None":
    """The end of a slow command or of a background agent, for those who asked to hear of it."""
    if event.type != events.ANSWERED:
        return None
    millis = payload.get("duration_ms") if payload.get("tool_name") == "Bash" else None
    if isinstance(millis, (int, float)) and 0 < settings.slow_command_seconds * 1000 <= millis:
        command = text(payload.get("tool_input"), "command")
        return event.but(type=events.NOTED, reason="slow_command", seconds=millis / 1000, preview=command)
    # Claude Code's own helpers, and agents in the foreground, are not in this list.
    in_background = any(task.get("id") == text(payload, "agent_id") for task in objects(payload, "background_tasks"))
    if settings.background_agents and payload.get("hook_event_name") == "SubagentStop" and in_background:
        return event.but(type=events.NOTED, reason="background_agent")
    return None


def _settings_files() -> "list[str]":
    project = _launched_in()
    names = ("settings.json", "settings.local.json") if project else ()
    return [AGENT.hook_file(), *(f"{project}/.claude/{name}" for name in names)]


def _launched_in() -> str:
    return home.ENVIRON.get("CLAUDE_PROJECT_DIR", "")


def _own_status(event: Event) -> "Payload":
    """The session's status file, or nothing. That is undocumented, so nothing about it is taken on trust."""
    file = json_file(_status_file(event.pid))
    born = text(file, "procStart")  # containers and nodes that share a home can share a pid, and so the file
    is_anothers = event.born and born.isdecimal() and int(born) != event.born
    return {} if is_anothers or file.get("sessionId", event.session) != event.session else file


def _status_file(pid: int) -> str:
    return f"{AGENT.folder()}/sessions/{pid}.json"
