"""Folds events into what stands now, for any number of sessions."""

from .events import DELIVERED, OPENED, Event
from .notices import Notice, Snapshot
from .session import KEEP_SECONDS, Session

__all__ = ["KEEP_SECONDS", "MAX_SESSIONS", "Tracker"]

MAX_SESSIONS = 2000
MAX_WITHHELD = 200


class Tracker:
    def __init__(self, min_seconds: float) -> None:
        self.min_seconds = min_seconds  # for events that carry none
        self._conversations: "dict[tuple[str, str], list[Session]]" = {}  # a session for each process that held it
        self._count = 0
        self._withheld: "list[Notice]" = []

    def feed(self, event: Event, seen_at: float) -> "Notice | None":
        """Takes one event, and returns any notice that it withheld.

        Waits run from `seen_at`, which is by the reader's clock, so the writer's may be off.
        """
        if event.type in (DELIVERED, OPENED):
            return None
        session = self.session_of(event)
        if session is None:
            if self._count >= 2 * MAX_SESSIONS:
                self._keep_only(sorted(self._sessions(), key=_need)[-MAX_SESSIONS:])
            session = Session(event)
            self._add(session)
        withheld = session.apply(event, seen_at, self.min_seconds)
        if withheld:
            self._withheld.append(withheld)
            del self._withheld[:-MAX_WITHHELD]
        return withheld

    def session_of(self, event: Event) -> "Session | None":
        for session in reversed(self._conversations.get((event.agent, event.session), ())):
            if session.origin.may_share_process_with(event):
                return session
        return None

    def session_at(self, key: str) -> "Session | None":
        """The session that has this key in snapshots."""
        return next((session for session in self._sessions() if session.key == key), None)

    def open_sessions(self) -> "list[Session]":
        return [session for session in self._sessions() if session.is_open]

    def next_due(self) -> "float | None":
        """When a notice will start to stand if no event comes first."""
        dues = (session.next_due for session in self._sessions())
        return min((due for due in dues if due is not None), default=None)

    def snapshot(self, now: float) -> Snapshot:
        if any(session.has_expired(now) for session in self._sessions()):
            self._keep_only([session for session in self._sessions() if not session.has_expired(now)])
        snapshot = Snapshot({notice.id: notice for notice in self._withheld}, {}, now)
        for sessions in self._conversations.values():
            for session in sessions:
                session.advance(now)
                is_replaced = session.end and _was_resumed(session.end, session, sessions)
                for notice in filter(None, (None if is_replaced else session.banner, session.message)):
                    snapshot.notices[notice.id] = notice
                if session.is_open or (session.unseen and not is_replaced):
                    snapshot.activities[session.key] = session.activity
        return snapshot

    def _sessions(self) -> "list[Session]":
        return [session for sessions in self._conversations.values() for session in sessions]

    def _add(self, session: Session) -> None:
        self._conversations.setdefault((session.origin.agent, session.origin.session), []).append(session)
        self._count += 1

    def _keep_only(self, sessions: "list[Session]") -> None:
        self._conversations, self._count = {}, 0
        for session in sessions:
            self._add(session)


def _need(session: Session) -> "tuple[bool, bool, bool, float]":
    """Orders sessions by how much it would cost to forget them. A runaway script must push out no agent."""
    has_notice = bool(session.banner or session.message) or session.next_due is not None
    return (
        not session.origin.scripted and (session.is_open or has_notice),
        session.is_open,
        has_notice,
        session.last_event_at,
    )


def _was_resumed(end: Event, session: Session, conversation: "list[Session]") -> bool:
    """Whether the person has since prompted the same conversation in another process, on whichever node."""
    prompts = (other.last_prompt for other in reversed(conversation) if other is not session)
    return any(prompt and (prompt.journal_time or prompt.time) >= (end.journal_time or end.time) for prompt in prompts)
