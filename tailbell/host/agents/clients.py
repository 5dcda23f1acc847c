"""Finds where a session is from, if it runs in a server that all terminals share, as Codex's and OpenCode 2's do.

Hooks are the server's children, with the variables of whichever terminal started it. Nothing says whose session a
hook is for. But a turn's first hook comes as the person presses Enter, so it is the client that has just had a key.
"""

import time

from ...common import bare_os, home
from ...common.terminal import places
from ...core.events import Event
from ...core.place import VARIABLES
from ...core.records import Record, from_json, to_json
from ...core.settings import Settings
from .. import identity
from ..recording import markers, recorder
from .surroundings import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_OWN_VARIABLES = (*VARIABLES, "TAILBELL_MUTE")
_RECENT_SECONDS = 20
_TICKS_PER_SECOND = 100


class Client(Record):
    """The program that handed a session to the server, as it was at the start of the turn."""

    pid: int = 0  # none was found if it is 0
    is_headless: bool = False
    nested: bool = False
    variables: "dict[str, str]" = {}


def adopt(event: Event, settings: Settings, find: "Callable[[Event], Client] | None") -> None:
    """Takes the event's place and TAILBELL_MUTE from the session's client, and not from the server.

    `find` is given when a prompt has just been sent, which is the only time that a client stands out.
    """
    recorder.identify(event)
    marker = markers.client(event)
    client = Client.read(from_json(bare_os.read(marker)) or {})
    if find and not (client.pid and bare_os.is_alive(client.pid)):
        client = _with_variables(find(event))
        home.write(marker, to_json(vars(client)).encode())
    for name in _OWN_VARIABLES:
        home.ENVIRON.pop(name, None)
    home.ENVIRON.update(client.variables)
    event.place = places.of_process(home.ENVIRON, client.pid) if client.pid and not client.is_headless else {}
    event.nested = client.nested
    settings.load(home.config_text())


def running(program: str, folder_variable: str) -> "dict[int, list[bytes]]":
    """The arguments of each process of that name that has the same settings as this server."""
    from ...common import processes

    def shares_settings(environment: "dict[str, str]") -> bool:
        return all(environment.get(name) == home.ENVIRON.get(name) for name in ("HOME", folder_variable))

    return {pid: arguments_of(pid) for pid in processes.named(program) if shares_settings(processes.environment(pid))}


def typed_in_last(pids: "Iterable[int]", event: Event, made_at: float = 0.0) -> int:
    """Among those that had a key just now: one in the session's folder, that ran when the session was made."""
    from ...common import processes

    ranked = []
    for pid in pids:
        terminal = processes.terminal(pid)
        typed_at, born_at = bare_os.native.stat(terminal).st_atime if terminal else 0.0, _born_at(pid)
        if time.time() - typed_at < _RECENT_SECONDS:
            could_have_made_it = born_at if born_at <= made_at else 0.0
            period = typed_at // processes.KEY_PERIOD_SECONDS
            ranked.append((period, is_in_folder(pid, event), could_have_made_it, typed_at, pid))
    return max(ranked)[-1] if ranked else 0


def started_last(pids: "Iterable[int]") -> int:
    """The youngest of those that have only just started."""
    return max((pid for pid in pids if time.time() - _born_at(pid) < _RECENT_SECONDS), key=_born_at, default=0)


def is_in_folder(pid: int, event: Event) -> bool:
    from ...common import processes

    return any(f"{folder}/".startswith(event.folder + "/") for folder in processes.folders(pid))


def _with_variables(client: Client) -> Client:
    from ...common import processes

    environment = processes.environment(client.pid) if client.pid else {}
    return client.but(variables={name: environment[name] for name in _OWN_VARIABLES if name in environment})


def _born_at(pid: int) -> float:
    return time.time() - identity.uptime() + identity.birth_of(pid) / _TICKS_PER_SECOND
