"""Tells whether a run is work that another agent asked for, and will read."""

from ...common import bare_os, home
from ...core.events import Event
from ..recording import markers

_SHORTEST_ID = 16  # a script's "1" or "deploy" may be any variable's value by chance


def was_started_by_a_session(run: Event) -> bool:
    """Whether a live session started the headless run, unless that has a batch job of its own."""
    live = [(name, pid) for name, pid in markers.watched_agents(run) if pid != run.pid and bare_os.is_alive(pid)]
    if not (live and run.pid):
        return False
    from ...common import processes  # only now, since it doubles a hook's cost

    # A wrapper that detaches the run hides its ancestors, but agents pass their session's id on in a variable.
    inherited = {text for text in processes.environment(run.pid).values() if len(text) >= _SHORTEST_ID} - {run.session}
    ancestors, job = processes.ancestors(run.pid), home.ENVIRON.get("SLURM_JOB_ID")
    parents = (pid for name, pid in live if pid in ancestors or name in inherited)
    return any(not job or processes.environment(pid).get("SLURM_JOB_ID") == job for pid in parents)
