"""Adds what only tmux knows to a snapshot: each session's window, and whether the person has been there."""

import time

from ...common import bare_os
from ...core.events import Origin
from ...core.notices import Activity, Notice, Snapshot
from ...core.place import PaneInfo, tmux_node
from ...core.session import names
from ...core.tracker import Tracker
from ...core.wording import SLURM
from . import errands, seen
from .front_ends import FrontEnds

_SOON_SECONDS = 2.0  # between looks while a finish is unseen and someone types in its tmux, or an answer is awaited
_SELDOM_SECONDS = 15.0
_TYPING_SECONDS, _ANSWER_SECONDS = 60.0, 5.0
_MAX_LOOKING_SECONDS = 1.0  # for one snapshot, since its notices wait meanwhile


class Panes:
    def __init__(self) -> None:
        self._servers: "dict[tuple[str, str], _Server]" = {}
        self._front_ends = FrontEnds()
        self._notice_names: "dict[str, tuple[str, str]]" = {}  # each notice's own name, and that name told apart

    def snapshot(self, tracker: Tracker, now: float, with_windows: bool = True) -> Snapshot:
        """The tracker's, with windows and names. A finish that the person has looked at is marked as seen first."""
        snapshot = self._placed(tracker.snapshot(now))
        self._sort_out([each for each in snapshot.activities.values() if with_windows or each.unseen])
        self.look()
        looked_at = self.looked_at(snapshot)
        for key in looked_at:
            seen.mark(tracker, key, snapshot.activities[key].unseen)
        return self._named(self._placed(tracker.snapshot(now)) if looked_at else snapshot)

    def look(self) -> bool:
        """Asks each tmux that is due. Returns whether any window has another number or name."""
        began, has_changed = time.monotonic(), False
        for server in self._servers.values():
            if server.is_due(began) and time.monotonic() - began < _MAX_LOOKING_SECONDS:
                has_changed |= server.look()
        return has_changed

    def looked_at(self, snapshot: Snapshot) -> "list[str]":
        """The keys of sessions whose pane the person has typed in, or switched to, since their unseen finish."""
        unseen = ((key, each) for key, each in snapshot.activities.items() if each.unseen)
        return [key for key, each in unseen if self._was_looked_at(each, snapshot.notices.get(each.unseen))]

    def _was_looked_at(self, session: Activity, news: "Notice | None") -> bool:
        pane = self._pane_of(session)
        if not (pane and pane.is_shown and pane.typed_at > (news.time if news else session.since)):
            return False
        # Two nodes' clocks are never compared, and a headless run may show nothing.
        is_by_one_clock = tmux_node(session.place, session.host) == session.host
        return is_by_one_clock and "headless" not in session.place and session.agent != SLURM

    def _placed(self, snapshot: Snapshot) -> Snapshot:
        snapshot.activities.update(self._front_ends.place(snapshot.activities))
        return snapshot

    def _named(self, snapshot: Snapshot) -> Snapshot:
        sessions = {key: self._with_window(each) for key, each in snapshot.activities.items()}
        apart = dict(zip(sessions, names.told_apart(list(sessions.values()))))
        snapshot.activities = {key: each.but(name=apart[key]) for key, each in sessions.items()}
        keys = {_identity(each): key for key, each in sessions.items()}
        before, self._notice_names = self._notice_names, {}
        for notice in list(snapshot.notices.values()):
            key = keys.get(_identity(notice))
            if key and not notice.withheld:
                session = sessions[key]
                # A banner is redrawn for a new name, but not because another session has come or gone.
                own_name, name = before.get(notice.id, ("", ""))
                name = name if own_name == session.name else apart[key]
                self._notice_names[notice.id] = session.name, name
                snapshot.notices[notice.id] = notice.but(name=name, given_name=session.given_name)
        return snapshot

    def _sort_out(self, sessions: "list[Activity]") -> None:
        grouped: "dict[tuple[str, str], list[Activity]]" = {}
        for session in sessions:
            if tmux_node(session.place, session.host):
                grouped.setdefault(_server_key(session), []).append(session)
        self._servers = {key: self._servers.get(key) or _Server() for key in grouped}
        for key, server in self._servers.items():
            server.take(grouped[key])

    def _pane_of(self, session: Origin) -> "PaneInfo | None":
        server = self._servers.get(_server_key(session))
        return server.panes.get(session.place.get("TMUX_PANE", "")) if server else None

    def _with_window(self, session: Activity) -> Activity:
        pane = self._pane_of(session)
        if not pane:
            return session
        session = session.but(
            window=pane.window, given_name=session.given_name or ("" if session.job else pane.given_name)
        )
        return session.but(name=names.of(session))


class _Server:
    """One tmux server, as it was last seen."""

    def __init__(self) -> None:
        self.panes: "dict[str, PaneInfo]" = {}
        self._sessions: "list[Activity]" = []
        self._has_news = False
        self._looked_at = self._asked_at = float("-inf")

    def take(self, sessions: "list[Activity]") -> None:
        """Notes its sessions. One that is new or in a new state calls for a look, and for one at once if it is new."""
        known = {(each.session, each.since) for each in self._sessions}
        news = [each for each in sessions if (each.session, each.since) not in known]
        self._sessions, self._has_news = sessions, self._has_news or bool(news)
        if not all(map(self._knows, news)):
            self._looked_at = float("-inf")

    def is_due(self, now: float) -> bool:
        if now - self._looked_at < _SOON_SECONDS:
            return False
        if self._has_news or now - self._asked_at < _ANSWER_SECONDS or now - self._looked_at >= _SELDOM_SECONDS:
            return True
        is_typed_in = any(time.time() - pane.typed_at < _TYPING_SECONDS for pane in self.panes.values())
        return is_typed_in and any(each.unseen for each in self._sessions)

    def look(self) -> bool:
        """Returns whether any window has another number or name. Another node answers by the next look."""
        before, first = self._windows(), self._sessions[0]
        panes = errands.survey(first.place) if errands.may_be_here(first) else None
        if panes is None and tmux_node(first.place, first.host) != bare_os.hostname():
            is_wanted = self._has_news or any(each.unseen or not self._knows(each) for each in self._sessions)
            panes = errands.last_survey(self._sessions, ask_again=is_wanted)
            self._asked_at = time.monotonic() if self._has_news else self._asked_at
        self.panes = {pane.id: pane for pane in panes or ()} or self.panes
        self._looked_at, self._has_news = time.monotonic(), False
        return self._windows() != before

    def _knows(self, session: Origin) -> bool:
        return session.place.get("TMUX_PANE") in self.panes

    def _windows(self) -> "dict[str, tuple[str, str]]":
        return {key: (pane.window, pane.given_name) for key, pane in self.panes.items()}


def key_of(notice: Notice, snapshot: Snapshot) -> str:
    """The key of the session that a notice is about, or nothing."""
    return {_identity(each): key for key, each in snapshot.activities.items()}.get(_identity(notice), "")


def _server_key(session: Origin) -> "tuple[str, str]":
    """Names a session's tmux server. $TMUX ends with the number of the tmux session."""
    return tmux_node(session.place, session.host), session.place.get("TMUX", "").rpartition(",")[0]


def _identity(about: Origin) -> "tuple[str, str, str]":
    return about.agent, about.session, about.host
