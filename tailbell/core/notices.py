"""What the tracker makes of events, and what travels to the person."""

from .events import Origin, Receipt
from .records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from .events import Kind
    from .offers import Offer

    State = Literal["", "waiting", "working", "finished", "failed", "interrupted"]

WAITING: "Final" = "waiting"
WORKING: "Final" = "working"
FINISHED: "Final" = "finished"
FAILED: "Final" = "failed"
INTERRUPTED: "Final" = "interrupted"


class Notice(Origin):
    """Something to tell the person. It has the id of the event that caused it."""

    id: str = ""
    kind: "Kind" = ""
    time: float = 0.0
    prompt: str = ""  # the id of the open prompt that it names, which may change while it stands
    offer: str = ""  # the id of the offer by which that prompt can be answered; set by the follower
    withheld: str = ""  # why it must not ring; it travels for the history's sake
    silent: bool = False
    in_view: bool = False  # its host sees it on a terminal of the link's own connection; set by the follower
    guess: bool = False
    tool: str = ""
    reason: str = ""
    seconds: float = -1.0
    running: int = 0  # shells and monitors that go on
    text: str = ""
    preview: str = ""
    receipts: "list[Receipt]" = []  # one for each channel that its host has; set by the follower

    _item_types = {"receipts": Receipt}

    def without_previews(self) -> "Notice":
        """The notice as a history may keep it."""
        return self.but(preview="", topic="")


class Prompt(Record):
    """One thing that an agent waits to be told. It has the id of the event that opened it."""

    id: str = ""
    kind: "Kind" = ""
    tool: str = ""
    time: float = 0.0
    offer: str = ""  # the id of the offer by which it can be answered; set by the follower


class Activity(Origin):
    """One row of the status board."""

    state: "State" = ""
    since: float = 0.0
    prompts: "list[Prompt]" = []  # those that are open, the oldest first
    kind: "Kind" = ""  # of the prompt that waits, or of how the work ended
    unseen: str = ""  # the id of a finish or an error that the person has not seen yet
    has_ended: bool = False  # and is listed only until it is seen
    # These are as in the notice of that prompt or that end.
    tool: str = ""
    reason: str = ""
    seconds: float = -1.0
    preview: str = ""

    _item_types = {"prompts": Prompt}


class DeskState(Record):
    """What a listener tells the hosts that it follows."""

    min_seconds: float = 60.0
    present: bool = False  # the person is at the keyboard
    quiet: bool = False  # muted, or in quiet hours
    relays: str = ""  # the channels to which it sends what its hosts cannot, with commas between


class Snapshot:
    """All that is true of one home directory, at `now` by that machine's clock."""

    def __init__(
        self,
        notices: "dict[str, Notice]",
        activities: "dict[str, Activity]",
        now: float,
        after_gap: bool = False,
    ) -> None:
        self.notices = notices
        self.activities = activities
        self.now = now
        self.after_gap = after_gap  # its notices may be old news
        self.offers: "dict[str, Offer]" = {}  # by their ids
