"""One sleeping process per session. It reports what no hook does: work, rest and errors in its state, and a kill."""

import sys
import time

from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from .. import agents, identity
from ..agents.base import RESTING, Status
from ..recording import markers, recorder
from .start_courier import run_courier, start_courier, start_postponed

_POLL_SECONDS = 0.5
_REST_SECONDS = 1.2  # a team's lead rests for most of a second between its teammates' reports
_HOOK_LAG_SECONDS = 0.2  # a prompt that another hook refuses can be over before tailbell's has recorded it
_UNSEEN_SECONDS = 1.2  # longer than a file that is being rewritten stays unreadable
_NAMES_SECONDS = 2.0
_STUCK_SECONDS = 12 * 3600
_FOLLOWING_SECONDS = 2.0  # told to end, it waits this long to see whether the agent was too


def will_report_rest(status: "Status | None") -> bool:
    """Whether the agent says that it is busy, and can be believed to say when it no longer is."""
    return status is not None and status.state != RESTING and time.time() - status.since < _STUCK_SECONDS


def expect_rest(watcher_pid: int) -> None:
    """Tells a watcher that a stop waits for its word, in case the agent's state is gone before it next looks."""
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]

        try:
            bare_os.native.kill(watcher_pid, _signal.SIGURG)  # which any other process ignores
        except OSError:
            return


def watch(first: Event) -> None:
    markers.sweep(first.time)
    watcher, lifeline = _Watcher(first), markers.Lifeline(markers.watcher(first))
    while not (lifeline.is_cut or watcher.is_over):  # the marker goes with the session's end, and with tailbell
        time.sleep(watcher.seconds_to_sleep())
        try:
            if lifeline.is_there():
                watcher.look()
            else:
                watcher.home_was_away_at = time.time()
        except (OSError, TailbellError):
            continue  # what could not be recorded is seen again at the next look
    watcher.errands.close()


class _Watcher:
    def __init__(self, first: Event) -> None:
        from ..link.errands import Runner  # not at the top, since every hook imports this module

        self._first, self._agent, self._marker = first, agents.of(first), markers.watcher(first)
        self.is_over = self._is_suspended = False
        self._next_beat = time.monotonic() + markers.HEARTBEAT_SECONDS
        self.home_was_away_at = float("-inf")
        self._leave_at = float("inf")
        self._state_seen_at: "float | None" = None
        self._rest: "Status | None" = None  # one that is yet to be reported
        self._rest_due = 0.0
        self._couriers: "list[int]" = []
        self._names, self._names_due = (first.given_name, first.topic), 0.0
        self.errands = Runner(first)
        self._handle_signals()
        status = self._agent.status(first)
        if first.unconfirmed or will_report_rest(status):
            self._state_seen_at = time.monotonic()
        is_from_before = status and status.since < first.time - _HOOK_LAG_SECONDS
        self._reported = status if is_from_before else None

    def seconds_to_sleep(self) -> float:
        until_due = self._rest_due - time.monotonic()
        return until_due if self._rest and 0 < until_due < _POLL_SECONDS else _POLL_SECONDS

    def look(self) -> None:
        if time.monotonic() >= self._next_beat:
            self._beat()
        self._couriers = [pid for pid in self._couriers if not _has_exited(pid)] + start_postponed()
        if not identity.is_running(self._first):
            self._report_kill()
        elif time.monotonic() >= self._leave_at:
            self._report_state_unseen()
            # Or its silence would count as the agent's death. The next hook starts another watcher.
            bare_os.remove(self._marker)
            self.is_over = True
        else:
            self._look_at_state()
            self._look_at_names()
            self.errands.look()

    def _look_at_state(self) -> None:
        status, now = self._agent.status(self._first), time.monotonic()
        is_resting = status is not None and status.state == RESTING
        if is_resting or will_report_rest(status):
            self._state_seen_at = now
        elif self._state_seen_at and now - self._state_seen_at > _UNSEEN_SECONDS:
            self._report_state_unseen()
        if status and status.turn and not is_resting and self._reported and self._reported.state == RESTING:
            recorder.record(self._first.followed_by(events.STARTED).but(guess=True), home.settings())
            self._reported = None
        if not (status and is_resting) or status == self._reported:
            self._rest = None
            return
        if status != self._rest:
            rested_for = min(max(0.0, time.time() - status.since), _POLL_SECONDS)
            self._rest, self._rest_due = status, now + _REST_SECONDS - rested_for
        if now >= self._rest_due:
            self._report_rest()

    def _look_at_names(self) -> None:
        """Reports a new name, since no hook runs when a session is renamed."""
        if time.monotonic() < self._names_due:
            return
        self._names_due = time.monotonic() + _NAMES_SECONDS
        names = self._agent.names(self._first)
        if names and names != self._names:
            renamed = self._first.followed_by(events.RENAMED).but(given_name=names[0], topic=names[1])
            recorder.record(renamed, home.settings())
            self._names = names

    def _report_rest(self) -> None:
        """Records the rest, also after a turn that ended with a hook: the tracker knows which it was."""
        rested_for = time.monotonic() - self._rest_due + _REST_SECONDS
        rest, settings = self._rest or Status(), home.settings()
        rested = self._first.followed_by(events.RESTED).but(seconds=round(rested_for, 3))
        if rest.ending == events.QUESTION:
            question = self._first.followed_by(events.BLOCKED).but(kind=events.QUESTION, outlasts_turn=True)
            recorder.record(question, settings)
            self._couriers += start_courier(question)
        elif rest.ending:
            rested.kind, rested.reason = rest.ending, rest.reason
        elif not rest.turn and rest.since < self.home_was_away_at + 2 * _POLL_SECONDS:
            rested.kind = events.DONE  # no hook can start without the home, so that none came proves no interrupt
        recorder.record(rested, settings)
        self._reported, self._rest = self._rest, None
        if rested.kind and settings.channels:
            self._couriers += start_courier(rested)

    def _report_state_unseen(self) -> None:
        """Lets hooks decide again, so that a stop does not wait for good."""
        if self._state_seen_at:
            recorder.record(self._first.followed_by(events.RESTED).but(guess=True), home.settings())
            self._state_seen_at = None

    def _report_kill(self) -> None:
        if self._rest:
            self._report_rest()
        end, settings = self._first.followed_by(events.ENDED), home.settings()
        ending = self._agent.ending_at_exit(self._first)
        end = end.but(kind=ending) if ending else end.but(killed=True)
        recorder.record(end, settings)
        self.is_over = True
        if settings.channels:
            run_courier(end)

    def _beat(self) -> None:
        self._next_beat = time.monotonic() + markers.HEARTBEAT_SECONDS
        if self._is_suspended:
            self._is_suspended = False
            home.write(self._marker, b"%d" % bare_os.native.getpid())
        markers.touch(self._marker)

    def _handle_signals(self) -> None:
        if sys.platform != "win32":
            import _signal

            _signal.signal(_signal.SIGURG, self._on_stop)
            _signal.signal(_signal.SIGTERM, self._on_terminate)
            _signal.signal(_signal.SIGTSTP, self._on_suspend)

    def _on_stop(self, *_: object) -> None:
        self._state_seen_at = time.monotonic()

    def _on_terminate(self, *_: object) -> None:
        self._leave_at = min(self._leave_at, time.monotonic() + _FOLLOWING_SECONDS)

    def _on_suspend(self, *_: object) -> None:
        """Slurm sends this to a job's processes two seconds before it stops them all."""
        self._is_suspended, self._next_beat = True, time.monotonic() + markers.HEARTBEAT_SECONDS
        try:
            home.write(self._marker, b"%d" % bare_os.native.getpid() + markers.SUSPENDED)
        except OSError:
            return


def _has_exited(child: int) -> bool:
    """Collects a child that has, so that it does not count against the user's processes."""
    try:
        return sys.platform == "win32" or bare_os.native.waitpid(child, bare_os.native.WNOHANG)[0] != 0
    except ChildProcessError:
        return True
