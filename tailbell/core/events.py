"""What an agent did, in words that are the same for every agent."""

from .records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from .place import Place

    # Each includes "", which a record has until it is given another.
    Kind = Literal["", "done", "question", "permission", "error", "idle", "info"]
    EventType = Literal[
        "",
        "started",
        "blocked",
        "answered",
        "stopped",
        "failed",
        "interrupted",
        "idled",
        "ended",
        "told",
        "noted",
        "submitted",
    ]

STARTED: "Final" = "started"  # a turn began
BLOCKED: "Final" = "blocked"  # a prompt waits for a person
ANSWERED: "Final" = "answered"  # one prompt is gone, or all of one thread's
STOPPED: "Final" = "stopped"  # a turn ended well
FAILED: "Final" = "failed"  # a turn ended in an error
INTERRUPTED: "Final" = "interrupted"  # the agent is at rest, whether or not a hook said so
IDLED: "Final" = "idled"  # the agent says that it has been at rest for a while
ENDED: "Final" = "ended"  # the session is over
TOLD: "Final" = "told"  # a notice to ring as it is: a message, a job's end
NOTED: "Final" = "noted"  # a call or a subagent ended, and that is worth a quiet word
SUBMITTED: "Final" = "submitted"  # a batch job to follow

DONE: "Final" = "done"
QUESTION: "Final" = "question"
PERMISSION: "Final" = "permission"
ERROR: "Final" = "error"
IDLE: "Final" = "idle"
INFO: "Final" = "info"
KINDS: "tuple[Kind, ...]" = (DONE, QUESTION, PERMISSION, ERROR, IDLE, INFO)
PROMPT_KINDS = (QUESTION, PERMISSION)
FINISH_KINDS = (DONE, ERROR)


class Origin(Record):
    """Which session something is about, and where that runs."""

    agent: str = ""  # "claude"
    label: str = ""  # "Claude Code"
    session: str = ""
    host: str = ""
    project: str = ""
    folder: str = ""  # the one that an editor has open
    place: "Place" = {}  # the window, tab and pane


class Event(Origin):
    """One line of the journal. Only `preview` and `text` may hold what someone wrote."""

    type: "EventType" = ""
    id: str = ""
    time: float = 0.0
    pid: int = 0  # the agent's process, where known
    kind: "Kind" = ""  # BLOCKED, TOLD
    subagent: str = ""  # empty on the main thread
    tool: str = ""
    call: str = ""  # pairs a prompt with its answer; where either has none, any will do
    wait: float = 0.0  # BLOCKED, FAILED: seconds in which it may still sort itself out
    guess: bool = False  # BLOCKED: inferred from a tool that has not finished
    reminder: bool = False  # BLOCKED: about a prompt that may be known already
    supersedes: bool = False  # BLOCKED: the thread's earlier prompts are gone, though no hook said so
    unattended: bool = False
    turn: str = ""  # STARTED: for an agent that reports the start of one turn several times
    follow_up: bool = False  # STARTED: by the agent itself, as background work reported
    agents: int = 0  # STOPPED: what still runs
    shells: int = 0
    monitors: int = 0
    schedules: int = 0
    killed: bool = False  # ENDED: not by the person's choice
    cleared: bool = False  # ENDED: the person started afresh in its place
    reason: str = ""  # a code such as "rate_limit"
    seconds: float = -1.0  # TOLD, NOTED: how long it took
    text: str = ""  # TOLD: the message
    preview: str = ""  # only with TAILBELL_PREVIEW
    min_seconds: float = -1.0  # where the agent's machine sets it
    muted: bool = False

    def followed_by(self, type_: "EventType") -> "Event":
        """A further event of the same session."""
        return Event(type=type_, agent=self.agent, session=self.session, host=self.host, pid=self.pid)
