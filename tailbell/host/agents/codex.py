"""Codex CLI, through its hooks. Its `notify` setting is left alone: that also fires for hidden threads."""

from ...common import bare_os
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..registration import is_ours
from .base import IF_WAITING, Agent, Hook
from .fields import call_digest, code, first_question, json_file, objects, text
from .surroundings import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload

_QUESTION_TOOL = "request_user_input"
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
        path = self.folder() + "/config.toml"
        config = _toml(path)
        if "false" in (config.get("features.hooks"), config.get("features.codex_hooks")):
            return [f"hooks are turned off: remove hooks = false from [features] in {path}"]
        states = {key.rpartition("hooks.json:")[2]: value for key, value in config.items() if self._is_state(key)}
        positions = self._positions()
        if any(states.get(position + ".enabled") == "false" for position in positions):
            return ["some of tailbell's hooks are turned off: turn them on in codex, under /hooks"]
        return [] if all(position + ".trusted_hash" in states for position in positions) else [self.advice]

    def _is_state(self, key: str) -> bool:
        import os

        paths = (self.hook_file(), os.path.realpath(self.hook_file()), os.path.realpath(self.folder()) + "/hooks.json")
        return key.startswith(tuple(f"hooks.state.{path}:".replace("\\", "/") for path in paths))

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
    config = dict(_toml(AGENT.folder() + "/config.toml"), **_toml(project + "/.codex/config.toml"))
    reviewer = config.get("approvals_reviewer", "")
    in_profiles = {value for key, value in config.items() if key.endswith(".approvals_reviewer")}
    return "" if in_profiles - {reviewer} or config.get("approval_policy") == "untrusted" else reviewer


def _toml(path: str) -> "dict[str, str]":
    """The one-word values of a TOML file, by dotted key, without quotes. A host has no TOML library."""
    values, table = {}, ""
    content = bare_os.read(path).decode("utf-8", "replace").lstrip("\ufeff")
    for quotes in ('"""', "'''"):
        content = "".join(content.split(quotes)[::2])  # long strings can look like anything
    for line in content.replace('"', "").replace("'", "").replace("\\\\", "/").replace("\\", "/").splitlines():
        key, equals, value = (part.strip() for part in line.partition(" #")[0].partition("="))
        if key.startswith("["):
            table = line.partition(" #")[0].strip(" \t[]") + "."
        elif equals and not key.startswith("#"):
            values[table + key] = value
    return values
