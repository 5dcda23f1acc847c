"""The empty files by which hooks and workers tell each other that something is going on.

The registered commands test for names in `waiting` that start with the session's id, and start
Python for a tool's hook only if there is one.
"""

from ...common import bare_os, home
from ...core.events import Event

_WAITING = home.ROOT + "/waiting"
_WATCHING = home.ROOT + "/watching"
FOLDERS = (_WAITING, _WATCHING)
_LAST_SECONDS = 30 * 24 * 3600


def prompt(event: Event) -> str:
    """Exists while the prompt is open. One per prompt: a shared one loses answers where unlinking is slow."""
    return f"{_WAITING}/{_session_prefix(event)}{event.id}"


def notes_wanted(event: Event) -> str:
    """Lets tool hooks run for the whole session, for the quiet notices that have to be asked for."""
    return f"{_WAITING}/{_session_prefix(event)}notes"


def watcher(event: Event) -> str:
    """Holds the pid of the session's watcher, which touches it as a heartbeat."""
    return f"{_WATCHING}/{home.file_name(event.session)}.{home.file_name(event.host)}.{event.pid}"


def buttons(prompt: Event) -> str:
    """Exists while the prompt's buttons are on the phone."""
    return f"{_WAITING}/buttons.{home.file_name(prompt.id)}"


def sending(event: Event) -> str:
    """Exists while the event's courier, in a batch job, has something to send."""
    return f"{_WAITING}/{_sending_prefix(event)}{home.file_name(event.id)}"


def all_sending(event: Event) -> "list[str]":
    """The `sending` markers of the event's whole session."""
    return _starting_with(_sending_prefix(event))


def put(marker: str) -> None:
    home.write(marker, b"")


def end_session(event: Event) -> None:
    """Removes the session's markers, which ends its workers. Those of workers that were killed go too."""
    for marker in (watcher(event), *_starting_with(_session_prefix(event))):
        bare_os.remove(marker)


def sweep(now: float) -> None:
    """Removes the markers of sessions whose node went down long ago."""
    for path in [f"{folder}/{name}" for folder in FOLDERS for name in home.names_in(folder)]:
        try:
            if bare_os.native.stat(path).st_mtime < now - _LAST_SECONDS:
                bare_os.remove(path)
        except OSError:
            continue


def _session_prefix(event: Event) -> str:
    return f"{home.file_name(event.session)}.{event.pid}."


def _sending_prefix(event: Event) -> str:
    return f"sending.{home.file_name(event.session)}."


def _starting_with(prefix: str) -> "list[str]":
    return [f"{_WAITING}/{name}" for name in home.names_in(_WAITING) if name.startswith(prefix)]
