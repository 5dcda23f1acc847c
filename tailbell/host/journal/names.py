"""Names the journal's segments, and puts them in order: HOUR~WRITER+UPTIME+LANE.HOST.jsonl.

Appends from two NFS clients to one file destroy each other, so each writer has segments of its own.
They are never renamed, and pruning is an unlink.

HOUR    By the wall clock, for pruning.
WRITER  The machine's boot, the mount and the user. After "~~" it writes about another machine's session.
UPTIME  The hour since the boot, which orders a writer's segments whatever its wall clock does.
        Outside Linux it is a number that only grows.
LANE    Agents, scripts, messages and receipts each have their own room, so a runaway script costs no prompt.
HOST    A label. A segment may also be named HOUR.HOST.jsonl, and the host is then its writer.
"""

from ...common import home
from ...common.bare_os import native
from ...core import events
from ...core.events import Event
from .. import identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

EXTENSION = ".jsonl"
SLICE_SECONDS = 3600


def hour(time: float) -> str:
    return f"{int(time // SLICE_SECONDS):07d}"


def segment(event: Event, device: int, existing: "Callable[[], list[str]]") -> str:
    """The name of the one that takes the event, on the mount `device`."""
    user = getattr(native, "geteuid", int)()
    writer = f"{'~' * (not identity.is_from_here(event))}{_boot()}-{device:x}-{user}"
    now = hour(event.time)
    rank = hour(event.uptime) if event.uptime else _next_rank(f"~{writer}+", now, existing())
    return f"{now}~{writer}+{rank}+{_lane(event)}{_suffix(event)}"


def may_hold(name: str, like: Event) -> bool:
    """Whether a segment may hold events of a session that runs here."""
    return name.endswith(_suffix(like)) or (f"~{_boot()}-" in name and name.endswith(EXTENSION))


def writer_of(name: str) -> str:
    return _writer_and_hour(name)[0]


def in_order(names: "set[str]") -> "list[list[str]]":
    """Groups of segments to read one after the other: by the wall clock, but each writer's own by its uptime.

    The segments of one group are of the same hour, so their events have to be merged.
    """
    groups: "dict[tuple[str, str], list[str]]" = {}
    for name in sorted(names):
        groups.setdefault(_writer_and_hour(name), []).append(name)
    latest_first: "dict[str, list[list[str]]]" = {}
    for key in sorted(groups, reverse=True):
        latest_first.setdefault(key[0], []).append(groups[key])
    return [latest_first[writer].pop() for writer, _ in groups]


def _next_rank(writer: str, now: str, existing: "list[str]") -> str:
    """Stands in for the uptime: the wall clock's hour, but never one before the writer's latest."""
    own = ((_writer_and_hour(name)[1], name[:7]) for name in existing if name.startswith(writer, 7))
    latest, its_wall_hour = max((each for each in own if each[0].isdecimal()), default=("", ""))
    if latest < now:
        return now
    return latest if its_wall_hour == now else f"{int(latest) + 1:07d}"


def _lane(event: Event) -> str:
    if event.type == events.DELIVERED:
        return "r"
    if event.type == events.TOLD and event.kind == events.INFO:
        return "m"
    return "s" if event.scripted else "a"


def _writer_and_hour(name: str) -> "tuple[str, str]":
    wall_hour, rest = name[:7], name[7:]
    writer, has_uptime, rest = rest.partition("+")
    return writer, rest[:7] if has_uptime else wall_hour


def _boot() -> str:
    return home.file_name(identity.boot())


def _suffix(event: Event) -> str:
    return f".{home.file_name(event.host)}{EXTENSION}"
