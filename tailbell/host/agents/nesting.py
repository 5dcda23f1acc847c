"""Tells whether a run is work that another agent asked for, and will read."""

from ...common import bare_os, home, processes
from ...core.events import Event
from ..recording import markers

_MAX_DEPTH = 100
_SHORTEST_ID = 16  # a script's "1" or "deploy" may be any variable's value by chance


def was_started_by_a_session(run: Event) -> bool:
    """Whether a live session started the headless run, unless that has a batch job of its own."""
    live = [(name, pid) for name, pid in markers.watched_agents(run) if pid != run.pid and bare_os.is_alive(pid)]
    if not (live and run.pid):
        return False
    # A wrapper that detaches the run hides its ancestors, but agents pass their session's id on in a variable.
    inherited = {text for text in processes.environment(run.pid).values() if len(text) >= _SHORTEST_ID} - {run.session}
    ancestors, job = _ancestors(run.pid), home.ENVIRON.get("SLURM_JOB_ID")
    parents = (pid for name, pid in live if pid in ancestors or name in inherited)
    return any(not job or processes.environment(pid).get("SLURM_JOB_ID") == job for pid in parents)


def _ancestors(pid: int) -> "set[int]":
    found: "set[int]" = set()
    while pid > 1 and len(found) < _MAX_DEPTH:
        pid = processes.parent(pid)
        found.add(pid)
    return found
