"""Brings a session's tmux pane into view, and tells whether the person can see a session."""

import time

from ...common import bare_os, home
from ...common.terminal import emulators, tmux
from ...core import events, wire
from ...core.events import Origin
from ...core.notices import Notice, Snapshot
from ...core.place import tmux_node
from . import errands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

_QUICK_SECONDS, _SLOW_SECONDS = 1.0, 5.0  # between looks at a prompt that is in view
_QUICK_FOR_SECONDS = 60.0
_MAX_LOOKING_SECONDS = 1.0  # for one snapshot, since its notices wait meanwhile


def select(session: Origin) -> "wire.Reply | None":
    """Brings the session's pane to the front. None if that is a job for `select_elsewhere`."""
    node = tmux_node(session.place, session.host)
    if not node:
        return _reply("no tmux", node)
    result = errands.select(session.place) if errands.may_be_here(session) else "gone"
    return None if result == "gone" and node != bare_os.hostname() else _reply(result, node)


def select_elsewhere(session: Origin, others: "Sequence[Origin]") -> wire.Reply:
    """Brings a pane on another node to the front, perhaps through one of the other sessions. It may take seconds."""
    return _reply(errands.select_elsewhere(session, others), tmux_node(session.place, session.host))


def _reply(result: "errands.Result | Literal['no tmux']", node: str) -> wire.Reply:
    replies = {
        "no tmux": wire.refused("it does not run in tmux"),
        "shown": wire.done(),
        "selected": wire.done(detached="1"),
        "gone": wire.refused("its tmux pane is gone").but(result={"gone": "1"}),
    }
    reply = replies.get(result) or wire.refused(f"its tmux runs on {node}")
    return reply.but(result={**reply.result, "node": bare_os.hostname()})


class Visibility:
    """Keeps track of which notices' sessions are on a screen at the far end of this ssh connection.

    It looks once at each new notice. After that only a prompt in view matters, since it may be held back.
    """

    def __init__(self) -> None:
        self._connection = home.ENVIRON.get("SSH_CONNECTION")  # without one, the listener looks for itself
        self._seen: "dict[str, tuple[Notice, Notice]]" = {}  # each notice as it came, and as marked
        self._news_at = self._looked_at = 0.0

    def changed(self, snapshot: Snapshot) -> bool:
        """Whether `mark` would now mark it differently. Called at least once a second while it matters."""
        now = time.monotonic()
        if now - self._looked_at < (_QUICK_SECONDS if now - self._news_at < _QUICK_FOR_SECONDS else _SLOW_SECONDS):
            return False
        changed = False
        for notice, marked in list(self._seen.values()):
            if marked.in_view and notice.kind in events.PROMPT_KINDS:
                latest = self._look(notice)
                self._seen[notice.id] = notice, latest
                changed |= latest != marked
        self._looked_at = time.monotonic()
        return changed

    def mark(self, snapshot: Snapshot) -> None:
        """Replaces the snapshot's notices with ones that say whether they are in view."""
        if not self._connection:
            return
        now, before, self._seen = time.monotonic(), self._seen, {}
        for notice in sorted(snapshot.notices.values(), key=lambda each: -each.time):
            if notice.id in before and before[notice.id][0] == notice:
                self._seen[notice.id] = before[notice.id]
            elif not notice.withheld and time.monotonic() - now < _MAX_LOOKING_SECONDS:
                self._seen[notice.id] = notice, self._look(notice)
                self._news_at = now
        snapshot.notices.update((key, marked) for key, (_, marked) in self._seen.items())

    def _look(self, notice: Notice) -> Notice:
        """A session in tmux takes on the editor, if any, of the terminal that is attached."""
        place = notice.place
        if (tmux_node(place, notice.host) or notice.host) != bare_os.hostname():
            return notice
        if "TMUX" in place:
            pane = tmux.find(place)
            if not (pane and pane.client):
                return notice
            place = pane.client.place()
            notice = notice.but(place={**notice.place, "editor": place.get("editor", "")})
            if not pane.client.shows_pane or "TMUX" in place:
                return notice
        # An editor's server outlives the connection that started it.
        is_ours = "editor" in place or place.get("SSH_CONNECTION") == self._connection
        in_view = is_ours and not emulators.is_opaque(place) and emulators.device(place)
        return notice.but(in_view=True) if in_view else notice
