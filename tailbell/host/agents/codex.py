"""Codex CLI, through its hooks, its table of turns and its daemon.

Its `notify` setting is left alone: that also fires for hidden threads.
"""

import time

from ...common import bare_os, deadlines, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from . import clients, codex_clients
from .base import IF_WAITING, RESTING, WORKING, Agent, Hook, Status
from .fields import call_digest, code, first_question, json_file, nested, objects, text
from .surroundings import arguments_of
from .user_hooks import RIVAL_HOOK_SECONDS, forbidden_by_policy, has_rival

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .codex_daemon import Thread
    from .codex_turns import TurnTable
    from .fields import Payload

_QUESTION_TOOL = "request_user_input"
_ASYNC_QUESTION_TOOLS = ("request_user_input_async", "send_message_to_user_async")
_TURN_TABLE = "thread_history_1.sqlite"
_MANAGED_FILES = (
    "/etc/codex/requirements.toml",
    "/etc/codex/managed_config.toml",
    "C:/ProgramData/OpenAI/Codex/requirements.toml",
)
_REVIEWER_SECONDS = 4.0


def _session_start(payload: "Payload") -> "Event | None":
    """Reads SessionStart. It comes with the first turn, and is the only hook that does if that is a goal's."""
    return None if payload.get("source") == "compact" else Event(type=events.STARTED, guess=True)


def _question(payload: "Payload") -> "Event | None":
    tool, given = code(payload, "tool_name"), payload.get("tool_input")
    if tool == _QUESTION_TOOL:
        return _prompt(payload).but(kind=events.QUESTION, preview=first_question(given))
    if tool in _ASYNC_QUESTION_TOOLS:
        titles = [text(question, "title") for question in objects(given, "questions")]
        preview = titles[0] if titles else text(given, "message")
        return Event(type=events.BLOCKED, kind=events.QUESTION, outlasts_turn=True, call=tool, preview=preview)
    return None


def _permission_request(payload: "Payload") -> Event:
    command = text(payload.get("tool_input"), "command")
    return _prompt(payload).but(kind=events.PERMISSION, tool=code(payload, "tool_name"), preview=command)


def _after_tool(payload: "Payload") -> Event:
    return Event(type=events.ANSWERED, call=_call(payload))


class Codex(Agent):
    name = "codex"
    label = "Codex"
    advice = 'Start codex and trust the hooks when it says "Hooks need review", or in /hooks. Until then none runs.'
    hooks = (
        Hook("SessionStart", _session_start),
        Hook("UserPromptSubmit", events.STARTED),
        Hook("PreToolUse", _question, matcher="|".join((_QUESTION_TOOL, *_ASYNC_QUESTION_TOOLS))),
        Hook("PermissionRequest", _permission_request),
        Hook("PostToolUse", _after_tool, gate=IF_WAITING),
        Hook("SubagentStart", events.DELEGATED),
        Hook("SubagentStop", events.RETURNED),
        Hook("Stop", events.STOPPED),
        Hook("Interrupt", events.INTERRUPTED),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "CODEX_HOME"
    default_folder = "~/.codex"
    hook_path = "hooks.json"
    session_pattern = "sessions/*/*/*/rollout-*"
    packages = ("@openai/codex", "Caskroom/codex", "codex-x86_64", "codex-aarch64")
    other_traces = (".vscode*/extensions/openai.chatgpt-*",)
    linger_seconds = 2.5

    def __init__(self) -> None:
        self._turns: "TurnTable | None" = None
        self._asking_thread: "Thread | None" = None  # a process follows one prompt at most

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        self.sign(event, text(payload, "session_id"), text(payload, "cwd"))
        event.subagent, event.pid = text(payload, "agent_id"), parent_pid
        if event.subagent and event.type == events.INTERRUPTED:
            event.type = events.RETURNED
        arguments = arguments_of(parent_pid)
        is_daemon = b"app-server" in arguments and b"unix://" in arguments  # never on Windows, which shows none
        if is_daemon and event.type != events.ANSWERED:
            was_just_typed = event.type == events.STARTED and not event.subagent
            clients.adopt(event, settings, codex_clients.find if was_just_typed else None)
        elif not arguments or b"app-server" in arguments:  # an editor's, with the variables of who knows which terminal
            event.place = {}

        if codex_clients.is_headless(arguments):
            event.unattended = True  # it refuses every request unseen
            return self._with_ending(event) if event.type == events.ENDED else event
        # Without the table, a reply that is nothing but a plan is the one sign of "Implement this plan?".
        has_no_reply = event.type == events.STOPPED and payload.get("last_assistant_message", "") is None
        if has_no_reply and not bare_os.exists(self._turn_table_path()):
            return event.but(type=events.BLOCKED, kind=events.QUESTION, outlasts_turn=True)
        if event.type == events.BLOCKED and not event.outlasts_turn:
            event.unconfirmed = is_daemon
            if event.kind == events.PERMISSION and not is_daemon:
                reviewer = "auto_review" if b"--approve-for-me" in arguments else _reviewer(event.folder)
                event.unattended = reviewer not in ("", "user")
                if not reviewer:
                    event.wait = _REVIEWER_SECONDS
                elif has_rival(self.hook_file(), event.folder + "/.codex/hooks.json"):
                    event.wait = RIVAL_HOOK_SECONDS
        return event

    def status(self, event: Event) -> "Status | None":
        table = self._turn_table()
        return table.status(event.session) if table else None

    def is_headless(self, event: Event) -> bool:
        return bool(event.pid) and codex_clients.is_headless(arguments_of(event.pid))

    def status_at_stop(self, stop: Event) -> "Status | None":
        """A turn lasts until its Stop hooks have ended, so the hook need not open the table."""
        return Status(state=WORKING, since=time.time()) if bare_os.exists(self._turn_table_path()) else None

    def dialog_status(self, prompt: Event) -> "Status | None":
        if not prompt.unconfirmed:
            return None  # only the daemon tells waiting from working
        from .codex_daemon import Thread

        socket_path = self.folder() + "/app-server-control/app-server-control.sock"
        self._asking_thread = self._asking_thread or Thread(socket_path, prompt.subagent or prompt.session)
        return self._asking_thread.status()

    def state_problem(self) -> "str | None":
        folder = self._turn_table_path().rpartition("/")[0]
        names = [name for name in home.names_in(folder) if name.startswith("thread_history_")]
        if not names:
            return None
        if not max(names).startswith(_TURN_TABLE):
            return f"{folder}/{max(names)} is of a newer kind"
        table = self._turn_table()
        return table.problem() if table else "this Python has no sqlite3"

    def _with_ending(self, end: Event) -> Event:
        """A headless run exits as soon as its turn has failed, before a watcher could tell."""
        status = self.status(end)
        if status and status.state == RESTING:
            return end.but(kind=status.ending, reason=status.reason)
        return end.but(killed=True)

    def _turn_table(self) -> "TurnTable | None":
        if self._turns is None:
            try:
                from .codex_turns import TurnTable
            except ImportError:
                return None  # a Python that was built without SQLite
            self._turns = TurnTable(self._turn_table_path())
        return self._turns

    def _turn_table_path(self) -> str:
        folder, config = home.ENVIRON.get("CODEX_SQLITE_HOME") or self.folder(), self.folder() + "/config.toml"
        if b"sqlite_home" in bare_os.read(config):
            from ..registration import toml

            folder = text(toml.load(config), "sqlite_home") or folder
        return f"{home.USER + folder[1:] if folder.startswith('~/') else folder}/{_TURN_TABLE}"

    def registration(self) -> "Registration":
        from ..registration.hook_commands import login_shell_command
        from ..registration.hook_file import HookFile

        # Codex allows 3 s at most at an interrupt or the end. Any change here costs the user a new review.
        return HookFile(self.hook_file(), self.hook_groups(login_shell_command, timeout=3))

    def obstacles(self) -> "list[str]":
        from ..registration import toml

        for path in _MANAGED_FILES:
            policy = toml.load(path)
            if _turns_hooks_off(policy):
                return [forbidden_by_policy(path, "features.hooks")]
            if policy.get("allow_managed_hooks_only") and not is_ours(str(policy)):
                return [forbidden_by_policy(path, "allow_managed_hooks_only")]
        path = self.folder() + "/config.toml"
        if _turns_hooks_off(toml.load(path)):
            return [f"hooks are turned off: remove hooks = false from [features] in {path}"]
        if any(state.get("enabled") is False for state in self._hook_states()):
            return ["some of tailbell's hooks are turned off: turn them on in codex, under /hooks"]
        return []

    def trust_marks(self) -> "list[str]":
        return [text(state, "trusted_hash") for state in self._hook_states()]

    def _hook_states(self) -> "list[Payload]":
        """What Codex has stored about each of tailbell's hooks, under a key such as "FILE:stop:0:0"."""
        import os

        from ..registration import toml

        paths = (self.hook_file(), os.path.realpath(self.hook_file()), os.path.realpath(self.folder()) + "/hooks.json")
        files = tuple(bare_os.as_utf8(path).replace("\\", "/") + ":" for path in paths)
        stored = nested(toml.load(self.folder() + "/config.toml"), "hooks", "state")
        ours = {key.rpartition(".json:")[2]: stored[key] for key in stored if key.replace("\\", "/").startswith(files)}
        return [nested(ours, position) for position in self._positions()]

    def _positions(self) -> "list[str]":
        """Codex's names for tailbell's hooks, such as "user_prompt_submit:0:0"."""
        hooks = json_file(self.hook_file()).get("hooks")
        return [
            "".join(f"_{char.lower()}" if char.isupper() else char for char in name)[1:] + f":{outer}:{inner}"
            for name in (row.name for row in self.hooks)
            for outer, group in enumerate(objects(hooks, name))
            for inner, hook in enumerate(objects(group, "hooks"))
            if is_ours(text(hook, "command"))
        ]


AGENT = Codex()


def _prompt(payload: "Payload") -> Event:
    return Event(type=events.BLOCKED, call=_call(payload), supersedes=True)


def _call(payload: "Payload") -> str:
    """Pairs a prompt with its tool's end. A PermissionRequest has no call id, and adds a description to a command."""
    tool, given = code(payload, "tool_name"), payload.get("tool_input")
    return tool if tool == _QUESTION_TOOL else call_digest(tool, text(given, "command") or given)


def _reviewer(project: str) -> str:
    """Who answers permission requests, if the settings leave no doubt. The payload is the same either way."""
    from ..registration import toml

    config = toml.load(AGENT.folder() + "/config.toml")
    overrides: "Payload" = deadlines.unless_stalled(lambda: toml.load(project + "/.codex/config.toml"), {})
    config.update(overrides)
    reviewer = text(config, "approvals_reviewer")
    in_profiles = {text(profile, "approvals_reviewer") for profile in nested(config, "profiles").values()}
    return "" if in_profiles - {reviewer, ""} or config.get("approval_policy") == "untrusted" else reviewer


def _turns_hooks_off(config: "Payload") -> bool:
    features = nested(config, "features")
    return features.get("hooks", features.get("codex_hooks")) is False
