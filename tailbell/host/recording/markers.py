"""The empty files by which hooks and workers tell each other that something is going on.

The registered commands test for names in `waiting` that start with the session's id, and start
Python for a tool's hook only if there is one.
"""

import time

from ...common import bare_os, home
from ...core.events import Event, Origin

_WAITING = home.ROOT + "/waiting"
_WATCHING = home.ROOT + "/watching"
ERRANDS = home.ROOT + "/errands"
_POSTPONED = home.ROOT + "/postponed"
FOLDERS = (_WAITING, _WATCHING, ERRANDS, _POSTPONED)
HEARTBEAT_SECONDS = 20.0  # by which a follower tells that a watcher is gone
SUSPENDED = b" suspended"  # after the pid in a watcher's marker, while no heartbeat can be expected
_LAST_SECONDS = 30 * 24 * 3600
_COMMAND = "run."
_UNINSTALLED_SECONDS, _HOME_AWAY_SECONDS = 10.0, 3600.0


class Lifeline:
    """A file that a worker runs for. Only a lasting "no such file" means that it is gone."""

    def __init__(self, path: str) -> None:
        self._path, self._seen_at = path, time.monotonic()
        self.is_cut = False

    def is_there(self) -> bool:
        """Whether the file can be seen. It cannot while the home is away either, and `is_cut` tells the two apart."""
        if bare_os.exists(self._path):
            self._seen_at = time.monotonic()
            return True
        if home.is_removed(self._path):
            self.is_cut = True
        else:
            was_removed = bare_os.is_missing(home.ROOT) and bare_os.exists(home.USER)
            patience = _UNINSTALLED_SECONDS if was_removed else _HOME_AWAY_SECONDS
            self.is_cut = time.monotonic() - self._seen_at > patience
        return False


def prompt(event: Event) -> str:
    """Exists while the prompt is open. One per prompt: a shared one loses answers where unlinking is slow."""
    return f"{_WAITING}/{_session_prefix(event)}{event.id}"


def denial(prompt_event: Event) -> str:
    """Lets tool hooks run after a denial, until it is known whether the call has run all the same."""
    return prompt(prompt_event) + ".denial"


def notes_wanted(event: Event) -> str:
    """Lets tool hooks run for the whole session, for the quiet notices that have to be asked for."""
    return f"{_WAITING}/{_session_prefix(event)}notes"


def watcher(event: Event) -> str:
    """Holds the pid of the session's watcher, which touches it as a heartbeat."""
    prefix = _COMMAND if event.agent == "run" else ""
    return f"{_WATCHING}/{prefix}{home.file_name(event.session)}.{_machine(event)}.{_process(event)}"


def client(event: Event) -> str:
    """Holds what was found of the program that the session was typed in, if its hooks run in a shared server."""
    return watcher(event) + ".client"


def watched_agents(here: Event) -> "list[tuple[str, int]]":
    """The id and pid of each agent's session that has a watcher on the event's machine."""
    parts = (name.rpartition(f".{_machine(here)}.") for name in home.names_in(_WATCHING))
    found = ((name, process) for name, _, process in parts if name and process.replace("-", "").isdigit())
    return [(name, int(process.partition("-")[0])) for name, process in found if not name.startswith(_COMMAND)]


def errands(event: Event) -> str:
    """Where the session's watcher takes errands for its tmux, from other nodes."""
    return f"{ERRANDS}/{errands_prefix(event)}{event.pid}"


def errands_prefix(session: Origin) -> str:
    return f"{home.file_name(session.session)}.{home.file_name(session.host)}."


def subagent(session: str, child: str) -> str:
    """Exists while a subagent runs whose own hooks do not say which session it belongs to."""
    return f"{_WATCHING}/subagent {home.file_name(session)} {home.file_name(child)}"


def sessions_of_subagents() -> "dict[str, str]":
    words = (name.split(" ") for name in home.names_in(_WATCHING) if name.startswith("subagent "))
    return {each[-1]: each[1] for each in words}


def buttons(prompt: Event) -> str:
    """Exists while the prompt's buttons are on the phone, and holds their push's title."""
    return f"{_WAITING}/buttons.{home.file_name(prompt.id)}"


def sending(event: Event) -> str:
    """Exists while the event's courier, in a batch job, has something to send."""
    return f"{_WAITING}/{_sending_prefix(event)}{home.file_name(event.id)}"


def all_sending(event: Event) -> "list[str]":
    """The `sending` markers of the event's whole session."""
    return _starting_with(_sending_prefix(event))


def keeper(outbox: str, machine: str) -> str:
    """Holds the pid of the process that stays on that machine until the outbox is empty."""
    return f"{_WAITING}/keeper.{outbox}.{home.file_name(machine)}"


def postponed(event_id: str, machine: str) -> str:
    """Holds an event whose courier has yet to be started on that machine."""
    return f"{_POSTPONED}/{home.file_name(event_id)}.{home.file_name(machine)}"


def all_postponed(machine: str) -> "list[str]":
    return [f"{_POSTPONED}/{name}" for name in home.names_in(_POSTPONED) if name.endswith(home.file_name(machine))]


def put(marker: str) -> None:
    home.write(marker, b"")


def touch(marker: str) -> None:
    try:
        bare_os.native.utime(marker)
    except OSError:
        return  # it is gone, or the file server has a moment's trouble


def end_session(event: Event) -> None:
    """Removes the session's markers, which ends its workers. Those of workers that were killed go too."""
    for marker in (watcher(event), errands(event), client(event), *_starting_with(_session_prefix(event))):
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
    return f"{home.file_name(event.session)}.{_process(event)}.{event.machine and _machine(event) + '.'}"


def _process(event: Event) -> str:
    """A container that is restarted often gets its namespace's number and its agent's pid again."""
    return f"{event.pid}-{event.born}" if event.born else str(event.pid)


def _machine(event: Event) -> str:
    return home.file_name(event.machine or event.host)


def _sending_prefix(event: Event) -> str:
    return f"sending.{home.file_name(event.session)}."


def _starting_with(prefix: str) -> "list[str]":
    return [f"{_WAITING}/{name}" for name in home.names_in(_WAITING) if name.startswith(prefix)]
