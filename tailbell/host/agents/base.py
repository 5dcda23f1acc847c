"""What an adapter declares, and what follows from that unless it has a quirk."""

from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.records import Record
from ...core.settings import Settings
from ..recording import project
from . import surroundings
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Final, Literal

    from ...core.events import EventType, Kind
    from ..registration.base import Registration
    from .dialog import Dialog
    from .fields import Payload

    State = Literal["", "waiting", "working", "resting"]

WAITING: "Final" = "waiting"
WORKING: "Final" = "working"
RESTING: "Final" = "resting"

_TERMINAL_FIELD = 4  # of /proc/PID/stat, counted from the state

RAN = "ran"  # the reason of an ANSWERED event by which the agent itself says that the call was allowed
IF_WAITING = "if-waiting"  # a gate: hook.sh starts Python only while some prompt is open


class Status(Record):
    """What an agent says of itself between hooks."""

    state: "State" = ""
    since: float = 0.0
    # These are for an agent whose hooks miss some turns, or their ends.
    turn: str = ""  # the latest one's id
    ending: "Kind" = ""  # of that turn, at rest: done, an error, or a question that now waits. Empty if cut short
    reason: str = ""  # for an error, as a code


class Hook:
    """One row of an agent's table, which serves both to register the hook and to read its payload."""

    def __init__(
        self, name: str, meaning: "EventType | Callable[[Payload], Event | None]", matcher: str = "", gate: str = ""
    ) -> None:
        self.name = name  # the agent's own
        self.meaning = meaning  # a type of event, or a function where that depends on the payload
        self.matcher = matcher  # the tools for which the agent is to run it
        self.gate = gate  # what must hold for Python to be started

    def read(self, payload: "Payload") -> "Event | None":
        return Event(type=self.meaning) if isinstance(self.meaning, str) else self.meaning(payload)


class Agent:
    name = ""
    label = ""
    hooks: "tuple[Hook, ...]" = ()
    advice = ""  # what the user must still do after `install`

    # Its settings are in `subfolder` of the folder that `folder_variable` names, or else of `default_folder`.
    folder_variable = ""
    default_folder = "~"
    subfolder = ""
    hook_path = ""  # in that folder
    session_pattern = ""  # in that folder: a file for each session that has run a hook, with its id in the path
    # Where other programs have its name: one of these is in the real path of its own, or in a wrapper's text.
    packages: "tuple[str, ...]" = ()
    other_traces: "tuple[str, ...]" = ()  # patterns under the home that show it is installed, as its folder does

    sends_payload = True
    linger_seconds = 4.0  # how long a hook may keep a batch job open, within the time limit it is registered with
    headless_words: "tuple[bytes, ...]" = ()  # any of them on its command line makes a run that nobody types in
    is_headless_without_terminal = False  # where no option shows it
    needs_idle_timer = True  # it does not say itself that it has been idle for a minute
    takes_answers = False  # from the desktop: it has a `dialog`
    takes_phone_answers = False  # to its permission prompts
    question_tools: "tuple[str, ...]" = ()  # those whose prompt is a question, and no request for permission

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        """The event that a payload stands for, built only from fields that are known to be harmless."""
        name = self.hook_name(payload)
        event = next((hook.read(payload) for hook in self.hooks if hook.name == name), None)
        return event and self.complete(event, payload, settings, parent_pid)

    def hook_name(self, payload: "Payload") -> str:
        return text(payload, "hook_event_name")

    def complete(self, event: Event, payload: "Payload", settings: Settings, parent_pid: int) -> "Event | None":
        """Adds what every hook's event needs: its session and its process. None drops the event."""
        return self.sign(event.but(pid=parent_pid), text(payload, "session_id"), text(payload, "cwd"))

    def sign(self, event: Event, session: str, cwd: str, launched_in: str = "") -> Event:
        """Says whose event it is."""
        if not session:
            raise TailbellError(f"a payload from {self.label} names no session")
        event.agent, event.session = self.name, session
        if event.type != events.ANSWERED:  # the commonest event, and never the cause of a notice
            event.label, event.place = self.label, surroundings.place()
            project.locate(event, cwd, launched_in)
        return event

    def status(self, event: Event) -> "Status | None":
        """The state of the event's session right now, if the agent publishes it."""
        return None

    def state_problem(self) -> "str | None":
        """Why the state that a running copy publishes is not understood, if it is not."""
        return None

    def names(self, event: Event) -> "tuple[str, str] | None":
        """The name that the person gave the session, and one that the agent made from the prompt, if it tells."""
        return None

    def status_at_stop(self, stop: Event) -> "Status | None":
        """The session's state, for a stop's own hook, which the agent is waiting for."""
        return self.status(stop)

    def ending_at_exit(self, event: Event) -> "Kind":
        """How the last turn ended, if the agent's process has gone and left word of that: done, or an error."""
        return ""

    def dialog_status(self, prompt: Event) -> "Status | None":
        """The session's state, if it tells waiting for this prompt's answer from working."""
        return self.status(prompt)

    def is_headless(self, event: Event) -> bool:
        """Whether the event is from a run that nobody types in."""
        if self.is_headless_without_terminal and bare_os.process_fields(event.pid)[_TERMINAL_FIELD:][:1] == [b"0"]:
            return True
        words = surroundings.arguments_of(event.pid)[1:] if self.headless_words and event.pid else []
        return any(word.partition(b"=")[0] in self.headless_words for word in words)

    def outlives_session(self, event: Event) -> bool:
        """Whether the event's process is a server that will go on, and will not say when the person has left."""
        return False

    def seconds_to_linger(self, event: Event) -> float:
        """How long the event's hook may wait for its pushes to go out, if it is a batch job's last."""
        return self.linger_seconds

    def dialog(self, payload: "Payload", prompt: Event) -> "Dialog | None":
        """The prompt, for a hook to wait at. None where that hook would keep the agent's own dialog from opening."""
        return None

    def folder(self) -> str:
        path = home.ENVIRON.get(self.folder_variable) or self.default_folder
        if path == "~" or path.startswith("~/"):
            path = home.USER + path[1:]
        return f"{path}/{self.subfolder}" if self.subfolder else path

    def hook_file(self) -> str:
        """Where its hooks are registered."""
        return f"{self.folder()}/{self.hook_path}"

    def traces(self) -> "list[str]":
        """Patterns of paths, any of which shows that the agent is installed."""
        return [self.folder(), *(f"{home.USER}/{path}" for path in self.other_traces)]

    def session_files(self) -> str:
        """The pattern of its sessions' files, if it is known. Only their names and times are ever looked at."""
        return self.session_pattern and f"{self.folder()}/{self.session_pattern}"

    def registration(self) -> "Registration":
        """What puts `hooks` into `hook_file`. It imports what it needs itself, which the hook is thus spared."""
        raise NotImplementedError

    def hook_groups(self, command: "Callable[[str, str], str]", **options: object) -> "dict[str, Payload]":
        """`hooks` in the shape that Claude Code introduced. `command` is given the agent's name and the gate."""
        from ..registration.hook_file import hook_group

        return {hook.name: hook_group(command(self.name, hook.gate), hook.matcher, **options) for hook in self.hooks}

    def obstacles(self) -> "list[str]":
        """What keeps registered hooks from running, each with its fix."""
        return []

    def trust_marks(self) -> "list[str]":
        """What it has stored to show that the user trusts each hook, or "" for none. Most agents do not ask."""
        return []
