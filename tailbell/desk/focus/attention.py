"""Whether the person is at the keyboard, and what they are looking at. In doubt, the answer is no."""

import logging
import threading
import time
from collections.abc import Callable

from ...core import events
from ...core.notices import Notice
from ...host import agents
from . import session_window, window_systems

PRESENT_SECONDS = 60.0  # since the last key or movement of the mouse
LOOKING_SECONDS = 20.0
EDITOR_SECONDS = 30.0  # an editor does not tell whether its panel is open, so only a prompt waits, and no longer
_PRESENCE_EVERY_SECONDS, _LOOK_EVERY_SECONDS = 20.0, 1.0
_LONGEST_WAIT_SECONDS = 1.0  # how long a banner, or several that come together, may wait for an answer
_TOGETHER_SECONDS = 0.1
_OVERDUE_SECONDS = 5.0

log = logging.getLogger(__name__)


class _Question:
    """A question that is asked again and again in a thread, since the programs that answer may be slow, or hang."""

    def __init__(self, every: float) -> None:
        self._every = every
        self._thread: threading.Thread | None = None
        self._answer = False
        self.first_asked_at = time.time()
        self.asked_at = self._answered_at = float("-inf")

    def answer(self, ask: Callable[[], bool], wait: float = 0.0) -> bool:
        """The latest answer. By the wall clock, so that none survives a sleep."""
        if abs(time.time() - self.asked_at) >= self._every and not (self._thread and self._thread.is_alive()):
            self.asked_at = time.time()
            self._thread = threading.Thread(target=self._ask, args=[ask], daemon=True)
            self._thread.start()
            if not self._is_fresh():
                self._thread.join(wait)
        return self._answer and self._is_fresh()

    def _is_fresh(self) -> bool:
        return abs(time.time() - self._answered_at) < self._every + _OVERDUE_SECONDS

    def _ask(self, ask: Callable[[], bool]) -> None:
        try:
            self._answer = ask()
        except Exception:
            self._answer = False
            log.exception("could not tell what is on the screen")
        self._answered_at = time.time()


class Attention:
    def __init__(self, system: window_systems.WindowSystem | None = None) -> None:
        self._system = system or window_systems.current()
        self._presence = _Question(_PRESENCE_EVERY_SECONDS)
        self._looks: dict[tuple[str, bool], _Question] = {}
        self._wait_left = self._waited_at = 0.0

    def check(self) -> str | None:
        """What keeps this and clicks from working, with the fix."""
        return self._system.check()

    def is_present(self) -> bool:
        """Whether the person is at the keyboard. It is asked often, so it answers from memory."""
        return self._presence.answer(lambda: self._was_active_within(PRESENT_SECONDS))

    def is_looking_at(self, notice: Notice, link: str) -> bool:
        """Whether the session is in front of the person. Asked before a banner shows, and while a prompt is held."""
        if not _is_on_its_screen(notice):
            return False
        self._looks = {key: each for key, each in self._looks.items() if time.time() - each.asked_at < _OVERDUE_SECONDS}
        question = self._looks.setdefault((notice.id, notice.in_view), _Question(_LOOK_EVERY_SECONDS))
        may_wait = notice.kind in events.PROMPT_KINDS and time.time() - question.first_asked_at < EDITOR_SECONDS
        if notice.place.get("editor") and not may_wait:
            return False
        started = time.monotonic()
        if started - self._waited_at > _TOGETHER_SECONDS:
            self._wait_left = _LONGEST_WAIT_SECONDS
        is_looking = question.answer(
            lambda: self._was_active_within(LOOKING_SECONDS) and session_window.is_in_front(notice, link, self._system),
            self._wait_left,
        )
        self._waited_at = time.monotonic()
        self._wait_left = max(0.0, self._wait_left - (self._waited_at - started))
        return is_looking

    def glance(self) -> Callable[[Notice, str], bool]:
        """Notes what is in front now, and returns a test of whether that shows a session. Both may be slow."""
        front = self._system.front() if self._was_active_within(LOOKING_SECONDS) else None

        def is_in_front(notice: Notice, link: str) -> bool:
            can_tell = front and _is_on_its_screen(notice) and not notice.place.get("editor")
            return bool(can_tell) and session_window.is_in_front(notice, link, self._system, front)

        return is_in_front

    def _was_active_within(self, seconds: float) -> bool:
        return self._system.idle_seconds() < seconds and not self._system.is_locked()


def _is_on_its_screen(notice: Notice) -> bool:
    """Whether its terminal shows it. That of a message, a batch job or a headless run may show nothing."""
    place = notice.place
    in_batch_job = "SLURM_JOB_ID" in place and "SLURM_PTY_PORT" not in place
    is_agents = notice.kind in events.PROMPT_KINDS or notice.agent in agents.NAMES
    return is_agents and bool(place) and not in_batch_job and "headless" not in place
