"""Orders and counts sessions by how much they need the person, and finds the one that they name."""

import re
import zlib

from ...core import notices
from ...core.errors import TailbellError
from ...core.notices import Activity
from ...core.session import names
from ...core.wording import plain, tag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    Standing = Literal["waiting", "done", "failed", "working", "resting"]

COUNTED: "tuple[Standing, ...]" = ("waiting", "done", "failed", "working")
_RANKS: "dict[Standing, int]" = {"waiting": 0, "done": 1, "failed": 1, "working": 2, "resting": 3}
_MOST_LISTED = 10


def standing(session: Activity) -> "Standing":
    """What it counts as. A finish or an error is "resting" once it has been seen."""
    if session.state == notices.WAITING:
        return "waiting"
    if session.unseen:
        return "failed" if session.state == notices.FAILED else "done"
    return "working" if session.state == notices.WORKING else "resting"


def needs_person(session: Activity) -> bool:
    return session.state == notices.WAITING or bool(session.unseen)


def urgency(session: Activity) -> "tuple[int, float]":
    """Sorts the longest waits first, then the oldest unseen ends, then the latest of those at work and at rest."""
    return _RANKS[standing(session)], session.since if needs_person(session) else -session.since


def counts(sessions: "Sequence[Activity]") -> "list[tuple[int, Standing]]":
    """How many there are of each that counts, leaving out those of which there is none."""
    found = [standing(session) for session in sessions]
    return [(found.count(each), each) for each in COUNTED if each in found]


def named_apart(sessions: "Sequence[Activity]") -> "list[Activity]":
    """The same sessions, no two of the same name. Each host has seen only to its own."""
    return [session.but(name=name) for session, name in zip(sessions, names.told_apart(sessions))]


def handle(session: Activity, sessions: "Sequence[Activity]") -> str:
    """A word by which `pick` finds it among the sessions, and which is safe in any command line."""
    is_only_one = sum(each.session == session.session for each in sessions) == 1
    is_safe = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", session.session)
    return session.session if is_only_one and is_safe else _digest(session)


def _digest(session: Activity) -> str:
    """Stands for its id and its name, which no other session on the board has."""
    both = f"{session.session} {session.name}"
    return f"id{zlib.crc32(both.encode('utf-8', 'replace')):08x}"


def is_in_name(word: str, session: Activity) -> bool:
    """Whether the word is part of its name, as shown or before that was cut."""
    return any(names.folded(word) in names.folded(name) for name in (session.name, names.in_full(session)))


def pick(sessions: "Sequence[Activity]", wanted: str) -> int:
    """The position of the session of that id, name or tag, or with none of the most urgent. Raises TailbellError."""
    ranked = sorted(range(len(sessions)), key=lambda index: urgency(sessions[index]))
    if not wanted:
        if not (ranked and needs_person(sessions[ranked[0]])):
            raise TailbellError("nothing waits for you")
        return ranked[0]
    word = names.folded(plain(wanted))
    for fits in (
        lambda each: wanted in (each.session, _digest(each)),
        lambda each: names.folded(each.name) == word,
        lambda each: names.folded(tag(each.session)) == word,
        lambda each: names.folded(names.in_full(each)) == word,
        lambda each: is_in_name(word, each) or each.session.startswith(wanted),
    ):
        found = [index for index in ranked if fits(sessions[index])]
        if len({sessions[index].session for index in found}) == 1:
            return found[0]
        if found:
            listed = ", ".join(sessions[index].name for index in found[:_MOST_LISTED])
            raise TailbellError(f"{plain(wanted)!r} fits {len(found)} sessions: {listed}")
    raise TailbellError(f"no session is called {plain(wanted)!r}. To list them, run: tailbell status")
