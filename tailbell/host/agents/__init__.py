"""One module per agent. Each has `AGENT`, which finds it, registers with it and reads its payloads."""

import sys

from ...common import bare_os, home
from ...common.terminal import places
from ...core.errors import TailbellError
from ...core.events import ANSWERED, Event
from ...core.records import Record, from_json, to_json
from ...core.settings import Settings
from ..recording import project
from ..registration import is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from ..registration.base import Registration

    Payload: TypeAlias = dict[str, Any]

# Those that `install` can register with.
NAMES = ("claude", "codex", "gemini", "qwen", "copilot", "opencode", "cursor", "aider")
WAITING, WORKING, RESTING = "waiting", "working", "resting"
RIVAL_HOOK_SECONDS = 1.5


class Status(Record):
    """What an agent says of itself between hooks."""

    state: str = ""
    since: float = 0.0


class Agent:
    name = ""
    label = ""
    sends_payload = True
    advice = ""  # what the user must still do after `install`

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        """The event that a payload stands for, built only from fields that are known to be harmless."""
        raise NotImplementedError

    def status(self, event: Event) -> "Status | None":
        """The state of the event's session right now, if the agent publishes it."""
        return None

    def traces(self) -> "list[str]":
        """Paths, any of which shows that the agent is installed. Its command on PATH does too."""
        return []

    def hook_file(self) -> str:
        """Where its hooks are registered."""
        raise NotImplementedError

    def registration(self) -> "Registration":
        raise NotImplementedError

    def obstacles(self) -> "list[str]":
        """What keeps registered hooks from running, each with its fix."""
        return []

    def sign(self, event: Event, session: str, cwd: str, launched_in: str = "") -> Event:
        """Says whose event it is."""
        if not session:
            raise TailbellError(f"a payload from {self.label} names no session")
        event.agent, event.session = self.name, session
        if event.type != ANSWERED:  # the commonest event, and never the cause of a notice
            event.label, event.place = self.label, places.window()
            event.project, event.folder = project.locate(cwd, launched_in)
        return event


def load(name: str) -> Agent:
    if name != "generic" and name not in NAMES:
        raise TailbellError(f"no agent is called {name[:40]!r}; choose from {', '.join(NAMES)} or generic")
    agent: Agent = __import__(f"{__name__}.{name}", fromlist=["AGENT"]).AGENT
    return agent


def of(event: Event) -> Agent:
    return load(event.agent if event.agent in NAMES else "generic")


def has_rival(*settings_files: str) -> bool:
    """Whether someone else's PermissionRequest hook may answer before a person could."""
    groups = [group for path in settings_files for group in objects(json_file(path).get("hooks"), "PermissionRequest")]
    commands = [text(hook, "command") for group in groups for hook in objects(group, "hooks")]
    return not all(is_ours(command) or "tailbell hook " in command for command in commands)


def hooks_turned_off(path: str, settings: "Payload") -> "list[str]":
    """The obstacle, for the agents that have Claude Code's switch."""
    return [f"hooks are turned off: remove disableAllHooks from {path}"] if settings.get("disableAllHooks") else []


def arguments_of(pid: int) -> "list[bytes]":
    if sys.platform == "darwin":
        from ...common import processes

        return [word.encode() for word in processes.arguments(pid)]
    return bare_os.read(f"/proc/{pid}/cmdline").split(b"\0")[:-1]


def json_file(path: str) -> "Payload":
    return from_json(bare_os.read(path)) or {}


def objects(parent: object, key: str) -> "list[Payload]":
    """The objects in a field that should be a list of them."""
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def first_question(parent: object) -> str:
    questions = objects(parent, "questions")
    return text(questions[0], "question") if questions else ""


def text(payload: object, key: str) -> str:
    """A payload's field, if it is there and is a string."""
    value = payload.get(key) if isinstance(payload, dict) else None
    return value if isinstance(value, str) else ""


def code(payload: object, key: str) -> str:
    """A field that should hold a name or a code."""
    return as_code(text(payload, key))


def as_code(value: str) -> str:
    """Anything that might be prose is dropped."""
    return value if len(value) <= 80 and value.replace("-", "_").replace(".", "_").isidentifier() else ""


def call_digest(*parts: object) -> str:
    return home.digest(to_json(parts).encode())
