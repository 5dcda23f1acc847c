"""Codex CLI, through its hooks. Its `notify` setting is left alone: that also fires for hidden threads."""

from ...common import bare_os
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from .base import IF_WAITING, Agent, Hook
from .fields import call_digest, code, first_question, json_file, nested, objects, text
from .surroundings import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload

_QUESTION_TOOL = "request_user_input"
_MANAGED_FILES = (
    "/etc/codex/requirements.toml",
    "/etc/codex/managed_config.toml",
    "C:/ProgramData/OpenAI/Codex/requirements.toml",
)
_REVIEWER_SECONDS = 4.0


def _question(payload: "Payload") -> "Event | None":
    if code(payload, "tool_name") != _QUESTION_TOOL:
        return None
    return _prompt(payload).but(kind=events.QUESTION, preview=first_question(payload.get("tool_input")))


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
        Hook("UserPromptSubmit", events.STARTED),
        Hook("PreToolUse", _question, matcher=_QUESTION_TOOL),
        Hook("PermissionRequest", _permission_request),
        Hook("PostToolUse", _after_tool, gate=IF_WAITING),
        Hook("SubagentStop", events.ANSWERED, gate=IF_WAITING),
        Hook("Stop", events.STOPPED),
        Hook("Interrupt", events.INTERRUPTED),
        Hook("SessionEnd", events.ENDED),
    )
    folder_variable = "CODEX_HOME"
    default_folder = "~/.codex"
    hook_path = "hooks.json"
    session_pattern = "sessions/*/*/*/rollout-*"
    packages = ("@openai/codex", "Caskroom/codex", "codex-x86_64", "codex-aarch64")
    headless_words = (b"exec", b"e")
    other_traces = (".vscode*/extensions/openai.chatgpt-*",)
    linger_seconds = 2.5

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        self.sign(event, text(payload, "session_id"), text(payload, "cwd"))
        event.subagent, event.pid = text(payload, "agent_id"), parent_pid
        if event.subagent and event.type == events.INTERRUPTED:
            event.type = events.ANSWERED
        arguments = arguments_of(parent_pid)
        if event.type == events.BLOCKED and arguments[1:2] == [b"exec"]:  # it refuses every request unseen
            event.unattended = True
        elif event.kind == events.PERMISSION:
            reviewer = _reviewer(event.folder)
            event.unattended = reviewer not in ("", "user")
            event.wait = 0.0 if reviewer else _REVIEWER_SECONDS
        # The shared daemon has the variables of whichever terminal started it.
        if not arguments or b"app-server" in arguments:
            event.place = {}
        return event

    def registration(self) -> "Registration":
        from ..registration.hook_commands import login_shell_command
        from ..registration.hook_file import HookFile

        # Codex allows 3 s at most at an interrupt or the end. Any change here costs the user a new review.
        return HookFile(self.hook_file(), self.hook_groups(login_shell_command, timeout=3))

    def obstacles(self) -> "list[str]":
        from ..registration import toml
        from .user_hooks import forbidden_by_policy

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
    overrides: "Payload" = bare_os.unless_stalled(lambda: toml.load(project + "/.codex/config.toml"), {})
    config.update(overrides)
    reviewer = text(config, "approvals_reviewer")
    in_profiles = {text(profile, "approvals_reviewer") for profile in nested(config, "profiles").values()}
    return "" if in_profiles - {reviewer, ""} or config.get("approval_policy") == "untrusted" else reviewer


def _turns_hooks_off(config: "Payload") -> bool:
    features = nested(config, "features")
    return features.get("hooks", features.get("codex_hooks")) is False
