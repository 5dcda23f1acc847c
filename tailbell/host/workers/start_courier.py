"""Starts couriers, and keeps note of those that cannot start while the user is at the node's limit on processes."""

from ...common import bare_os, home
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.records import from_json, to_json
from .. import identity
from ..recording import markers
from ..recording.detach import detach


def run_courier(event: Event) -> None:
    from . import courier  # only in the detached process, since the agent waits for the hook's imports

    courier.run(event)


def start_courier(event: Event) -> "list[int]":
    """Starts the event's courier, or leaves that to a watcher or a later hook. Returns its pid, if it has one."""
    try:
        return [detach(run_courier, event)]
    except (OSError, TailbellError):
        home.replace(markers.postponed(event.id, identity.machine()), to_json(event).encode())
        return []


def start_postponed() -> "list[int]":
    """Tries again to start this machine's, and returns their pids. Whoever removes a marker has its courier."""
    pids: "list[int]" = []
    for marker in markers.all_postponed(identity.machine()):
        fields = from_json(bare_os.read(marker))
        if not fields:
            continue
        try:
            bare_os.native.unlink(marker)
        except OSError:
            continue
        started = start_courier(Event.read(fields))
        if not started:
            break
        pids += started
    return pids
