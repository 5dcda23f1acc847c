"""What a session is called on the person's own screen. None of it is for a third party."""

import unicodedata

from ..events import Origin
from ..wording import MAX_NAME, plain, tag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_USUAL_BRANCHES = ("", "main", "master")


def of(session: Origin) -> str:
    """Its name, cut to fit the screen."""
    return plain(in_full(session), MAX_NAME)


def in_full(session: Origin) -> str:
    """The name that the person gave it, or else a job's own, or else its repository with its worktree or branch."""
    repository = session.repository or session.project or session.label or session.agent
    checkout = repository if session.branch in _USUAL_BRANCHES else f"{repository}/{session.branch}"
    return plain(session.given_name) or plain(session.job or checkout)


def folded(name: str) -> str:
    """What to compare a name by: whatever its case, and whether its accents are characters of their own or not."""
    return unicodedata.normalize("NFC", name.casefold())


def told_apart(sessions: "Sequence[Origin]") -> "list[str]":
    """A name for each, no two alike. Those that would be get their tmux window's number, their host or their tag."""
    names = [plain(session.name) or of(session) for session in sessions]
    for mark in _MARKS:
        for group in _alike(names):
            marks = [plain(mark(sessions[index]), MAX_NAME) for index in group]
            if len(set(marks)) > 1:
                for index, text in zip(group, marks):
                    names[index] = f"{names[index]} {text}".rstrip()
    while _alike(names):  # one conversation in two processes, or a name that looks like another's with its mark
        for group in _alike(names):
            for number, index in enumerate(group[1:], 2):
                names[index] += f" ({number})"
    return names


def _alike(names: "list[str]") -> "list[list[int]]":
    """The positions of each name that occurs more than once."""
    positions: "dict[str, list[int]]" = {}
    for index, name in enumerate(names):
        positions.setdefault(folded(name), []).append(index)
    return [group for group in positions.values() if len(group) > 1]


_MARKS: "tuple[Callable[[Origin], str], ...]" = (
    lambda session: session.window and "#" + session.window.rpartition(":")[2],
    lambda session: "@" + session.host,
    lambda session: tag(session.session),
)
