"""What a transport is, and what it is given. Transports register in the entry point group `tailbell.transports`."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from ..core import wire
from ..core.notices import DeskState, Snapshot
from ..core.settings import Settings
from .homes import Homes
from .lookout import Lookout

LOCAL = "local"

LinkState = Literal["linked", "shared", "down"]
LINKED: Final = "linked"
SHARED: Final = "shared"  # it leads to a home that another link follows
DOWN: Final = "down"


class LinkStatus(NamedTuple):
    """How one link is doing, for `status` and `doctor`."""

    name: str
    state: LinkState
    detail: str = ""
    fix: str = ""  # a command. A link that has one is reported when it stays down.
    since: float = 0.0
    over_ssh: bool = False


@dataclass(frozen=True)
class Feed:
    """All that stands at one source."""

    link: str  # LOCAL, an ssh alias of this machine's, or another transport's name
    home: str  # the same for all links to one home directory
    snapshot: Snapshot
    # Asks the source's follower for something, from any thread and without waiting. None: it has no follower.
    request: Callable[[wire.Request], Future[wire.Reply]] | None = None
    received: float = field(default_factory=time.time)
    has_receipts: bool = False  # its notices say what became of them on the source's own channels


@dataclass(frozen=True)
class LinkGone:
    name: str


@dataclass
class Desk:
    """The listener, as its transports see it from their threads."""

    settings: Settings
    hosts: list[str]  # named on the command line
    state: DeskState  # replaced when it changes
    stopping: threading.Event = field(default_factory=threading.Event)
    inbox: queue.SimpleQueue[Feed | LinkStatus | LinkGone] = field(default_factory=queue.SimpleQueue)
    last_homes: dict[str, str] = field(default_factory=dict)  # where each link has led, in earlier runs too
    lookout: Lookout = field(default_factory=Lookout)  # it also ends every sleep when `stopping` is set
    homes: Homes = field(init=False)

    def __post_init__(self) -> None:
        self.homes = Homes(self.last_homes)

    def follower_of(self, home: str) -> str | None:
        return self.homes.follower_of(home)


Transport = Callable[[Desk], None]
"""Runs in a thread of its own until `stopping` is set, and puts what it learns in `inbox`."""
