"""Records an event, and starts the workers that it calls for."""

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .. import agents
from ..recording import markers, recorder
from ..recording.detach import detach
from . import watcher

_TURN_ENDS = (events.STOPPED, events.FAILED, events.INTERRUPTED)
_MAY_RING = (events.STOPPED, events.FAILED, events.IDLED, events.TOLD, events.NOTED, events.RETURNED)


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
        event.unconfirmed = watcher.will_report_rest(agent.status_at_stop(event)) and not _holds_job_open(
            event, settings
        )
    recorder.record(event, settings)

    if recorder.is_prompt(event):
        detach(watcher.run_courier, event)
    is_at_work = event.type in (events.STARTED, events.BLOCKED)
    if is_at_work and (settings.slow_command_seconds or settings.background_agents):
        markers.put(markers.notes_wanted(event))
    if is_at_work or event.unconfirmed:
        _ensure_watcher(event)
    elif event.type in _TURN_ENDS and not (event.agents or event.subagent) and agent.outlives_session(event):
        bare_os.remove(markers.watcher(event))  # or a watcher would stay behind for every session that it has had
    if is_stop and "leader" in event.place and agent.needs_idle_timer and not is_headless:
        detach(_idle_timer, event)
    if settings.answer:
        from ..answers import mailbox

        mailbox.sweep()
    if settings.channels:
        _send_to_channels(event, settings, may_wait)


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
        detach(watcher.run_courier, event)
    if in_job and may_wait:
        job_exit.await_couriers(event)


def _ensure_watcher(event: Event) -> None:
    if event.pid:
        marker = markers.watcher(event)
        pid = bare_os.read(marker).partition(b" ")[0]
        if pid.isdigit() and bare_os.is_alive(int(pid)):
            if event.unconfirmed:
                watcher.expect_rest(int(pid))
        elif bare_os.is_alive(event.pid):
            markers.put(marker)
            home.write(marker, b"%d" % detach(watcher.watch, event), flags=0)  # truncating again makes ext4 flush it


def _idle_timer(stop: Event) -> None:
    from . import idle_timer

    idle_timer.run(stop)
