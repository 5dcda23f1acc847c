"""Records an event, and starts the workers that it calls for."""

import time

from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.settings import Settings
from .. import agents
from ..recording import markers, recorder
from ..recording.detach import detach
from . import watcher
from .start_courier import start_courier, start_postponed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_TURN_ENDS = (events.STOPPED, events.FAILED, events.INTERRUPTED)
_MAY_RING = (events.STOPPED, events.FAILED, events.IDLED, events.TOLD, events.NOTED, events.RETURNED)
_HOME_AWAY_SECONDS, _RETRY_SECONDS = 2.0, 0.1  # within a hook's time limit


def publish(event: Event, settings: Settings, may_wait: bool = True) -> None:
    """Records the event and starts its workers. Safe to call from any thread.

    In a batch job it waits some seconds for the channels, if the event may be the job's last.
    A caller that must never block, such as a follower, passes `may_wait=False`.
    """
    recorder.identify(event)
    agent = agents.of(event)
    is_headless = event.type != events.ANSWERED and agent.is_headless(event)
    if is_headless:
        from ..agents import nesting

        event.nested = nesting.was_started_by_a_session(event)
    is_stop = event.type == events.STOPPED and not event.subagent
    if is_stop and event.pid:
        will_report_rest = watcher.will_report_rest(agent.status_at_stop(event))
        event.unconfirmed = will_report_rest and not _holds_job_open(event, settings)
    _record(event, settings, _HOME_AWAY_SECONDS if may_wait else 0.0)

    if recorder.is_prompt(event):
        start_courier(event)
    is_at_work = event.type in (events.STARTED, events.BLOCKED)
    if is_at_work and (settings.slow_command_seconds or settings.background_agents):
        markers.put(markers.notes_wanted(event))
    if is_at_work or event.unconfirmed:
        _ensure_watcher(event, settings)
    elif event.type in _TURN_ENDS and not (event.agents or event.subagent) and agent.outlives_session(event):
        bare_os.remove(markers.watcher(event))  # or a watcher would stay behind for every session that it has had
    if is_stop and "leader" in event.place and agent.needs_idle_timer and not is_headless:
        _detach_if_possible(_idle_timer, event)
    if settings.answer:
        from ..answers import mailbox

        mailbox.sweep()
    if settings.channels:
        _send_to_channels(event, settings, may_wait)


def _record(event: Event, settings: Settings, seconds: float) -> None:
    """Records the event, and waits that long for a home that is away."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return recorder.record(event, settings)
        except OSError as error:
            if not home.is_away(error) or time.monotonic() >= deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def _holds_job_open(stop: Event, settings: Settings) -> bool:
    """Whether the stop's own hook will wait for the push. The agent cannot come to rest meanwhile."""
    if not settings.channels:
        return False
    from . import job_exit

    return job_exit.seconds_to_wait(stop) > 0 and job_exit.is_job(stop, settings)


def _send_to_channels(event: Event, settings: Settings, may_wait: bool) -> None:
    from . import job_exit

    in_job = job_exit.is_job(event, settings)
    if event.type in _MAY_RING or event.killed or event.kind in events.FINISH_KINDS:
        if in_job:
            markers.put(markers.sending(event))
        start_courier(event)
    start_postponed()
    if in_job and may_wait:
        job_exit.await_couriers(event)


def _ensure_watcher(event: Event, settings: Settings) -> None:
    if event.pid:
        marker = markers.watcher(event)
        pid = bare_os.read(marker).partition(b" ")[0]
        if pid.isdigit() and bare_os.is_alive(int(pid)):
            if event.unconfirmed:
                watcher.expect_rest(int(pid))
        elif bare_os.is_alive(event.pid):
            markers.put(marker)
            started = _detach_if_possible(watcher.watch, event)
            if started:
                home.write(marker, b"%d" % started, flags=0)  # truncating again makes ext4 flush it
                return
            bare_os.remove(marker)  # or its silence would count as the agent's death
            if event.unconfirmed:  # nobody will see the agent come to rest, so the hook decides
                recorder.record(event.followed_by(events.RESTED).but(guess=True), settings)


def _detach_if_possible(work: "Callable[[Event], None]", event: Event) -> int:
    """Returns the pid, or 0 at the user's limit on processes."""
    try:
        return detach(work, event)
    except (OSError, TailbellError):
        return 0


def _idle_timer(stop: Event) -> None:
    from . import idle_timer

    idle_timer.run(stop)
