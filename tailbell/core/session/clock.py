"""Time within one session: steady whatever is done to the wall clock, and with notices that wait for it."""

from ..events import Event
from ..notices import Notice

NEVER = float("-inf")
_JUMP_SECONDS = 1.0


class SteadyClock:
    """Runs on from the session's first event by the machine's uptime, so that setting the clock changes no duration."""

    def __init__(self) -> None:
        self._booted_at: "float | None" = None
        self.jump = 0.0  # how far the wall clock is now ahead of this one

    def steadied(self, event: Event) -> Event:
        """The event, with its time by this clock."""
        if event.uptime:
            booted_at = event.time - event.uptime
            if self._booted_at is None:
                self._booted_at = booted_at
            if abs(booted_at - self._booted_at - self.jump) > _JUMP_SECONDS:
                self.jump = booted_at - self._booted_at
        return event.but(time=event.time - self.jump) if self.jump else event


class Delayed:
    """A notice that stands once its wait is over, by the session's clock or by the reader's."""

    def __init__(self, notice: Notice, caused_at: float, seen_at: float, wait: float) -> None:
        self.notice, self.caused_at, self._seen_at = notice, caused_at, seen_at
        self.due_at, self.due_for_reader = caused_at + wait, seen_at + wait

    def is_due(self, session_time: float, reader_time: "float | None") -> bool:
        """A reader whose clock was put back meanwhile waits no longer."""
        is_due_for_reader = (
            reader_time is not None and not self._seen_at - _JUMP_SECONDS <= reader_time < self.due_for_reader
        )
        return is_due_for_reader or self.due_at <= session_time
