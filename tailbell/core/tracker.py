"""Folds events into what stands now, for any number of sessions."""

from .events import Event
from .notices import Notice, Snapshot
from .session import Session

KEEP_SECONDS = 7 * 24 * 3600
MAX_SESSIONS = 2000
MAX_WITHHELD = 200


class Tracker:
    def __init__(self, min_seconds: float) -> None:
        self.min_seconds = min_seconds  # for events that carry none
        # By host too, so that no rule rests on the order in which two hosts' events are read.
        self._sessions: "dict[tuple[str, str, str], Session]" = {}
        self._withheld: "list[Notice]" = []

    def feed(self, event: Event, seen_at: float) -> None:
        """`seen_at` is the reader's clock. Waits run from it, so the writer's clock may be off."""
        key = (event.agent, event.session, event.host)
        session = self._sessions.get(key)
        if session is None:
            if len(self._sessions) >= 2 * MAX_SESSIONS:
                self._forget_least_needed()
            session = self._sessions[key] = Session(event)
        withheld = session.apply(event, seen_at, self.min_seconds)
        if withheld:
            self._withheld.append(withheld)
            del self._withheld[:-MAX_WITHHELD]

    def session_of(self, event: Event) -> "Session | None":
        return self._sessions.get((event.agent, event.session, event.host))

    def open_sessions(self) -> "list[Event]":
        """An event of each session that has not ended."""
        return [session.origin for session in self._sessions.values() if not session.ended]

    def next_due(self) -> "float | None":
        """When a notice will start to stand if no event comes first."""
        dues = (session.next_due for session in self._sessions.values())
        return min((due for due in dues if due is not None), default=None)

    def snapshot(self, now: float) -> Snapshot:
        self._sessions = {key: each for key, each in self._sessions.items() if now - each.last_event_at < KEEP_SECONDS}
        last_prompts: "dict[tuple[str, str], float]" = {}
        for key, session in self._sessions.items():
            last_prompts[key[:2]] = max(session.prompted_at or 0, last_prompts.get(key[:2], 0))

        snapshot = Snapshot({notice.id: notice for notice in self._withheld}, {}, now)
        for key, session in self._sessions.items():
            session.ripen(now)
            if (session.prompted_at or 0) < last_prompts[key[:2]] > session.last_event_at:
                continue  # resumed on another node
            if session.banner:
                snapshot.notices[session.banner.id] = session.banner
            if not session.ended:
                snapshot.activities["/".join(key)] = session.activity
        return snapshot

    def _forget_least_needed(self) -> None:
        def need(key: "tuple[str, str, str]") -> "tuple[bool, bool, float]":
            session = self._sessions[key]
            return not session.ended, bool(session.banner) or session.next_due is not None, session.last_event_at

        for key in sorted(self._sessions, key=need)[:-MAX_SESSIONS]:
            del self._sessions[key]
