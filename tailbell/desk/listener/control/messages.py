"""What commands and the listener say to each other. docs/architecture.md lists the same.

A connection carries one request and its reply. To add a request, declare it here, and give
`Listener._serve` a case for it.
"""

from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar

from ....core import wire
from ....core.notices import Activity
from ....core.offers import Answer, Offer
from ....core.records import Record

if TYPE_CHECKING:
    from ...transport import LinkState
    from ..store import Recorded

VERSION = 1
GO_SECONDS = 45.0  # for a `Go`: the first time, macOS asks the person for a permission
HOLD_SECONDS = 30.0  # the longest that a `GetState` waits for a change

Reply = TypeVar("Reply", bound=Record)


class Envelope(Record):
    """Travels beside a request's fields."""

    version: int = 0
    request: str = ""  # the name of its class
    expires: float = 0.0  # when its sender gives up, after which nothing is done about it


class Request(Generic[Reply], Record):
    """Something to ask of the listener. A subclass names its reply, as in `Request[State]`."""

    @classmethod
    def read_reply(cls, raw: dict[str, Any]) -> Reply:
        (reply_type,) = vars(cls)["__orig_bases__"][0].__args__
        reply: Reply = reply_type.read(raw)
        return reply


class LinkRow(Record):
    """How one link is doing."""

    name: str = ""
    state: "LinkState" = "down"
    detail: str = ""
    fix: str = ""  # a command
    since: float = 0.0
    over_ssh: bool = False
    has_reported: bool = False  # its sessions have come at least once

    @property
    def is_worth_showing(self) -> bool:
        """Whether `status` lists the link.

        Not this machine, nor a host that only matches the pattern while no connection to it is open.
        """
        return self.name != "local" and (self.state != "down" or bool(self.fix) or not self.over_ssh)


class SessionRow(Record):
    """One session of any host. Its activity's times are by this machine's clock."""

    link: str = ""
    key: str = ""  # as in that link's snapshots
    is_stale: bool = False  # its link is or was down, so this is only the last that was heard
    activity: Activity = Activity()

    @classmethod
    def read(cls, raw: dict[str, Any]) -> Self:
        activity = Activity.read(raw.pop("activity"))
        return super().read(raw).but(activity=activity)


class State(Record):
    """All that a listener knows of the present."""

    listener: Literal["running", "absent", "blocked"] = "running"  # the other two are the client's findings
    revision: str = ""  # changes whenever anything else does
    quiet: str = ""  # why nothing rings now, such as "muted"
    troubles: list[str] = []  # what keeps the listener from its work, in sentences for the person
    shortfalls: list[str] = []  # what works less well than it should
    sessions: list[SessionRow] = []
    links: list[LinkRow] = []

    @classmethod
    def read(cls, raw: dict[str, Any]) -> Self:
        sessions, links = map(SessionRow.read, raw.pop("sessions", [])), map(LinkRow.read, raw.pop("links", []))
        sentences = {name: raw.pop(name, []) for name in ("troubles", "shortfalls")}
        return super().read(raw).but(sessions=list(sessions), links=list(links), **sentences)


class GetState(Request[State]):
    """Asks for the state. While its revision is `known`, the reply waits: asking again and again is a subscription."""

    known: str = ""


class Dismissed(Record):
    count: int = 0


class Dismiss(Request[Dismissed]):
    """Withdraws every banner."""


class Fate(Record):
    outcome: "Recorded | Literal['']" = ""  # empty if the notice has not come
    reason: str = ""
    time: float = 0.0  # when it came


class GetFate(Request[Fate]):
    """Asks what became of a notice on the screen."""

    notice: str = ""


class Arrival(Record):
    was_reached: bool = False
    remark: str = ""  # where the session is and how to attach, if the person needs to know


class Go(Request[Arrival]):
    """Takes the person to a session, and marks it as seen."""

    link: str = ""
    key: str = ""
    explains_on_screen: bool = False  # any remark is shown in a banner too


class Done(Record):
    """The reply that says no more than that."""


class MarkSeen(Request[Done]):
    """Marks a session's finish or error as seen."""

    link: str = ""
    key: str = ""
    finish: str = ""  # its activity's `unseen`, so that a later one is not marked


class GetOffer(Request[Offer]):
    """Asks for all that a prompt asks, by the prompt's `offer`. The reply has no id if that is gone."""

    offer: str = ""


class GiveAnswer(Request[wire.Reply]):
    """Sends the inbox's answer to its host. The reply comes within the link's own time limit."""

    answer: Answer = Answer()

    @classmethod
    def read(cls, raw: dict[str, Any]) -> Self:
        return cls(answer=wire.PassOn.read(raw).answer)
