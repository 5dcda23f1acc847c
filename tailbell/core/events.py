"""What an agent did, in words that are the same for every agent."""

from .records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from .place import Place

    # Each includes "", which a record has until it is given another.
    Kind = Literal["", "done", "question", "permission", "error", "idle", "info"]
    Outcome = Literal["rang", "unconfirmed", "summarised", "held", "silent", "failed", "sending"]
    EventType = Literal[
        "",
        "opened",
        "started",
        "blocked",
        "shown",
        "answered",
        "stopped",
        "failed",
        "interrupted",
        "rested",
        "delegated",
        "returned",
        "idled",
        "ended",
        "told",
        "noted",
        "submitted",
        "renamed",
        "seen",
        "delivered",
    ]

OPENED: "Final" = "opened"  # a session has had no prompt yet; this only shows `doctor` that its hooks run
STARTED: "Final" = "started"  # a turn began
BLOCKED: "Final" = "blocked"  # a prompt waits for a person
SHOWN: "Final" = "shown"  # the agent's own state confirms a prompt that was unconfirmed
ANSWERED: "Final" = "answered"  # one prompt is gone, or all of one thread's
STOPPED: "Final" = "stopped"  # a hook says that a turn ended well
FAILED: "Final" = "failed"  # a turn ended in an error
INTERRUPTED: "Final" = "interrupted"  # a turn was cut short
RESTED: "Final" = "rested"  # the agent's own state says that it is at rest
DELEGATED: "Final" = "delegated"  # a subagent began, and its end will be reported
RETURNED: "Final" = "returned"  # that subagent ended
IDLED: "Final" = "idled"  # the agent has been at rest for a while; `call` may name the stop
ENDED: "Final" = "ended"  # the session is over
TOLD: "Final" = "told"  # a notice to ring as it is: a message, a job's end
NOTED: "Final" = "noted"  # a call or a subagent ended, and that is worth a quiet word
SUBMITTED: "Final" = "submitted"  # a batch job to follow
RENAMED: "Final" = "renamed"  # the session has a new `given_name` or `topic`
SEEN: "Final" = "seen"  # the person has seen the finish or error that `call` names
DELIVERED: "Final" = "delivered"  # a courier's receipts; it belongs to no session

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
    # What session/names.py makes its name of:
    given_name: str = ""  # by the person
    job: str = ""  # "python train.py", "Slurm 4711 sweep": only what is no agent's session has one
    repository: str = ""  # where that is not the project, as in a worktree
    branch: str = ""  # or the worktree
    window: str = ""  # "work:3", tmux's session and window. No event has one, since no hook may run tmux
    name: str = ""  # what comes of those. No event has one
    topic: str = ""  # a name that the agent made from the prompt. Only with TAILBELL_PREVIEW


class Receipt(Record):
    """What became of a notice on one of its host's channels."""

    notice: str = ""
    channel: str = ""
    outcome: "Outcome" = "silent"
    reason: str = ""


class Event(Origin):
    """One line of the journal. Only `preview`, `topic`, `text` and `given_name` may hold what someone wrote."""

    type: "EventType" = ""
    id: str = ""
    time: float = 0.0
    uptime: float = 0.0  # the same moment by the machine's steady clock, where it has one
    journal_time: float = 0.0  # of the journal's latest change before this, by the file server: orders nodes' events
    machine: str = ""  # the boot and the pid namespace. `host` is only a label
    pid: int = 0  # the agent's process, where known
    born: int = 0  # when that process started, in the kernel's ticks
    scripted: bool = False  # from a command, a job or the generic hook, not from an agent that tailbell knows
    kind: "Kind" = ""  # BLOCKED, TOLD. RESTED, ENDED: how the turn ended, where the agent's own state says
    subagent: str = ""  # empty on the main thread
    tool: str = ""
    call: str = ""  # pairs a prompt with its answer; where either has none, any will do
    wait: float = 0.0  # BLOCKED, FAILED: seconds in which it may still sort itself out
    # BLOCKED: inferred from a tool that has not finished. RESTED: its state can no longer be seen.
    # STARTED: the agent is at work, and the prompt that caused that may have been reported already.
    # ANSWERED, ENDED: a follower inferred it, from the agent's state or from silence.
    guess: bool = False
    reminder: bool = False  # BLOCKED: about a prompt that may be known already
    behind_dialog: bool = False  # STARTED: a dialog is open by the agent's own state, so no person typed this
    supersedes: bool = False  # BLOCKED: the thread's earlier prompts are gone, though no hook said so
    outlasts_turn: bool = False  # BLOCKED: the agent goes on, and the answer comes as the person's next prompt
    unattended: bool = False  # nobody can answer this run
    nested: bool = False  # a live session started this run, and reads its result
    observed: bool = False  # STARTED: a process that is only watched, so that its end is all that will be known
    teammate: bool = False  # it takes orders from another session, unless a person has prompted it
    # The agent's own state has yet to agree. STOPPED: a watcher will say when it does. BLOCKED: a courier will.
    unconfirmed: bool = False
    turn: str = ""  # STARTED: for an agent that reports the start of one turn several times
    follow_up: bool = False  # STARTED: by the agent itself, as background work reported. STOPPED: a hook demanded it
    agents: int = 0  # STOPPED: what still runs
    shells: int = 0
    monitors: int = 0
    schedules: int = 0
    killed: bool = False  # ENDED: not by the person's choice
    by_hand: bool = False  # ENDED: someone stopped a command on purpose, and so knows of its end
    cleared: bool = False  # ENDED: the person started afresh in its place
    reason: str = ""  # a code such as "rate_limit"
    seconds: float = -1.0  # TOLD, NOTED: how long it took. RESTED: for how long already. ENDED: of silence
    text: str = ""  # TOLD: the message
    preview: str = ""  # only with TAILBELL_PREVIEW
    min_seconds: float = -1.0  # where the agent's machine sets it
    muted: bool = False
    channels: str = ""  # those that its courier serves, with commas between
    receipts: "list[Receipt]" = []  # DELIVERED

    _item_types = {"receipts": Receipt}

    @property
    def rest_began(self) -> float:
        return self.time - max(0.0, self.seconds)

    def followed_by(self, type_: "EventType") -> "Event":
        """A further event of the same session."""
        return Event(type=type_, agent=self.agent, session=self.session, host=self.host).in_process_of(self)

    def about_this_prompt(self, type_: "EventType") -> "Event":
        """A further event of the same thread and call."""
        return self.followed_by(type_).but(subagent=self.subagent, call=self.call)

    def in_process_of(self, other: "Event") -> "Event":
        return self.but(machine=other.machine, pid=other.pid, born=other.born, scripted=other.scripted)

    def may_share_process_with(self, other: "Event") -> bool:
        """Whether all that both events know of their process agrees. Some hooks know no pid, and jobs no machine."""
        is_same_machine = self.machine == other.machine if self.machine and other.machine else self.host == other.host
        if not is_same_machine or (self.pid and other.pid and self.pid != other.pid):
            return False
        return not (self.born and other.born) or self.born == other.born
