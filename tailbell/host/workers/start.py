"""Records an event, and starts the workers that it calls for."""

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from ..recording import markers, recorder
from ..recording.detach import detach
from . import watcher

_MAY_RING = (events.STOPPED, events.FAILED, events.IDLED, events.TOLD, events.NOTED)


def publish(event: Event, settings: Settings, may_wait: bool = True) -> None:
    """Records the event and starts its workers. Safe to call from any thread.

    In a batch job it waits some seconds for the channels, if the event may be the job's last.
    A caller that must never block, such as a follower, passes `may_wait=False`.
    """
    recorder.record(event, settings)
    if recorder.is_prompt(event):
        detach(_courier, event)
    if event.type in (events.STARTED, events.BLOCKED):
        if settings.slow_command_seconds or settings.background_agents:
            markers.put(markers.notes_wanted(event))
        _ensure_watcher(event)
    if settings.channels:
        _send_to_channels(event, settings, may_wait)


def _send_to_channels(event: Event, settings: Settings, may_wait: bool) -> None:
    from . import job_exit

    in_job = job_exit.is_job(event, settings)
    if event.type in _MAY_RING or event.killed:
        if in_job:
            markers.put(markers.sending(event))
        detach(_courier, event)
    if in_job and may_wait:
        job_exit.await_couriers(event)


def _ensure_watcher(event: Event) -> None:
    if event.pid:
        marker = markers.watcher(event)
        pid = bare_os.read(marker)
        if not (pid.isdigit() and bare_os.is_alive(int(pid))) and bare_os.is_alive(event.pid):
            markers.put(marker)
            home.write(marker, b"%d" % detach(watcher.watch, event), flags=0)  # truncating again makes ext4 flush it


def _courier(event: Event) -> None:
    from . import courier  # only in the detached process, since the agent waits for the hook's imports

    courier.run(event)
