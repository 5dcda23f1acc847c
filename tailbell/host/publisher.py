"""Appends an event, and leaves behind the detached processes that it calls for."""

import sys
import time

from ..core import events
from ..core.events import Event
from ..core.settings import Settings
from . import faults, home, journal, system
from .system import bare_os

_MAY_RING = (events.STOPPED, events.FAILED, events.IDLED, events.TOLD, events.NOTED)
_MAX_TEXT = 400


def publish(event: Event, settings: Settings, may_wait: bool = True) -> None:
    """Fills in the event's id, time and host, unless it has them. Safe to call from any thread.

    In a batch job it waits some seconds for the channels, if the event may be the job's last.
    A caller that must never block, such as a follower, passes `may_wait=False`.
    """
    event.id = event.id or home.new_id()
    event.time = event.time or time.time()
    event.host = event.host or system.hostname()
    for name, value in vars(event).items():
        if isinstance(value, str) and name != "folder":
            vars(event)[name] = value[:_MAX_TEXT]
    if not settings.preview:
        vars(event).pop("preview", None)
    if settings.is_set("TAILBELL_MIN_SECONDS"):
        event.min_seconds = settings.min_seconds
    if settings.mute:
        event.muted = True

    is_prompt = event.type == events.BLOCKED and not event.unattended
    if is_prompt:
        home.write(prompt_marker(event), b"")  # first, or the answer's hook might not look
    try:
        journal.append(event)
    except Exception:
        system.remove(prompt_marker(event))
        raise

    if is_prompt:
        detach("courier", event)
    if event.type == events.ENDED:
        system.remove(watcher_marker(event))
        for name in home.names_in(home.WAITING):  # those of couriers that were killed too
            if name.startswith(_marker_prefix(event)):
                system.remove(f"{home.WAITING}/{name}")
    elif event.type in (events.STARTED, events.BLOCKED):
        if settings.slow_command_seconds or settings.background_agents:
            home.write(aside_marker(event), b"")
        _ensure_watcher(event)
    if settings.channels:
        _send_for_channels(event, settings, may_wait)


def _send_for_channels(event: Event, settings: Settings, may_wait: bool) -> None:
    from . import batch

    in_job = batch.is_job(event, settings)
    if event.type in _MAY_RING or event.killed:
        if in_job:
            home.write(batch.marker(event), b"")
        detach("courier", event)
    if in_job and may_wait:
        batch.await_couriers(event)


def prompt_marker(event: Event) -> str:
    """One per prompt, removed by its own courier: a shared one loses answers where unlinking is slow."""
    return f"{home.WAITING}/{_marker_prefix(event)}{event.id}"


def aside_marker(event: Event) -> str:
    """Lets tool hooks run for the whole session, for the notices that have to be asked for."""
    return f"{home.WAITING}/{_marker_prefix(event)}asides"


def _marker_prefix(event: Event) -> str:
    return f"{home.file_name(event.session)}.{event.pid}."


def watcher_marker(event: Event) -> str:
    return f"{home.WATCHING}/{home.file_name(event.session)}.{home.file_name(event.host)}.{event.pid}"


def _ensure_watcher(event: Event) -> None:
    if event.pid:
        marker = watcher_marker(event)
        watcher = system.read(marker)
        if not (watcher.isdigit() and system.is_alive(int(watcher))) and system.is_alive(event.pid):
            home.write(marker, b"")
            home.write(marker, b"%d" % detach("watcher", event), flags=0)  # to truncate again would make ext4 flush it


def detach(role: str, event: Event) -> int:
    """Runs `run(event)` of the module `role` in a process that nobody waits for. Returns its pid."""
    # Forking is the quickest. But a fork inherits other threads' locks, and on macOS may crash if it uses the network.
    if sys.platform == "win32" or "threading" in sys.modules or (sys.platform == "darwin" and home.settings().channels):
        from . import spawn

        return spawn.start(role, event)
    pid = bare_os.fork()
    if pid:
        return pid
    try:
        import _signal  # type: ignore[import-not-found]

        bare_os.setsid()
        nowhere = bare_os.open("/dev/null", bare_os.O_RDWR)
        for stream in range(3):
            bare_os.dup2(nowhere, stream)  # the agent waits until its pipes are closed
        bare_os.closerange(3, 1024)
        bare_os.chdir("/")
        for number in (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
            _signal.signal(number, _signal.SIG_DFL)
        play(role, event)
    finally:
        bare_os._exit(0)


def play(role: str, event: Event) -> None:
    try:
        __import__(f"{__package__}.{role}", fromlist=["run"]).run(event)
    except Exception as error:
        faults.note(role, error)
