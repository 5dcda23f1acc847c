"""The one process that stays on a login node to have Slurm asked, so that a job's push needs no link.

Each look is a short process of its own, so the watch stays small and outlives an upgrade. Clusters
that share a home have a watch each, since one's nodes may be unable to ask the other.

A shell from `salloc` or `srun --pty` gets a watch too, which Slurm may kill with the allocation. So that one has
a lease of its own, keeps no login node's from starting, and stands by while there is one.
"""

import contextlib
import time

from ...common import bare_os, fault_log, home
from ...core.errors import TailbellError
from ..lease import Lease, sweep_leases, tie_to_process
from ..recording import markers
from . import FIRST_LOOK_SECONDS, INTERVAL_SECONDS, LOOK_DEADLINE_SECONDS, cluster_of, file_names, key_of

_LONGEST_SECONDS = 7 * 24 * 3600  # after its start, or after the latest submission
_HEARTBEAT_SECONDS = 5.0
_LAPSE_SECONDS = 2 * INTERVAL_SECONDS  # there is no heartbeat while a slow Slurm is asked
_IN_ALLOCATION = "watch-in-"


def start_missing() -> None:
    """Starts a watch for each cluster that has open jobs and none, if watches are wanted. Never raises."""
    if _allocation() and home.ENVIRON.get("ENVIRONMENT") == "BATCH":
        return  # or each task of an array would start one
    try:
        for cluster in set(map(cluster_of, file_names())):
            held = _is_wanted() and not _stands_by(cluster) and _lease(cluster, _allocation()).take()
            if held:
                tie_to_process(held, _start(cluster, held))
                sweep_leases(_IN_ALLOCATION, _LONGEST_SECONDS)  # a watch that is killed leaves its own
    except (OSError, TailbellError) as error:
        fault_log.note("jobs", error)


def _allocation() -> str:
    return home.ENVIRON.get("SLURM_JOB_ID", "")


def _lease(cluster: str, allocation: str = "") -> Lease:
    name = _IN_ALLOCATION + home.file_name(allocation) if allocation else "watch"
    return Lease(f"{name}@{cluster}", _LAPSE_SECONDS)


def _stands_by(cluster: str) -> bool:
    """Whether this is in an allocation, while a login node has a watch."""
    return bool(_allocation() and _lease(cluster).seconds_left())


def _is_wanted() -> bool:
    settings = home.settings()
    return settings.job_watch and bool(settings.channels)


def _start(cluster: str, held: str) -> int:
    from ...common import programs, pythons  # every command comes by this module, and few need these

    # The watch serves every shell's jobs. One that is muted has marked its own as it submitted them.
    environment = {name: value for name, value in home.ENVIRON.items() if name != "TAILBELL_MUTE"}
    # A command that the person's computer runs here comes in a temporary folder, which the watch would outlive.
    is_installed = bare_os.exists(f"{home.LIBRARY}/{__name__.replace('.', '/')}.py")
    command = pythons.command(watch, library=home.LIBRARY) if is_installed else pythons.command(watch)
    return programs.start(*command, cluster, held, cwd="/", env=environment).pid


def watch(cluster: str, held: str) -> None:
    """Runs in the new process. `held` is the file of its lease."""
    try:
        ran_out_of_jobs = _Watch(cluster, held).run()
    except Exception as error:
        fault_log.note("jobs", error)
        ran_out_of_jobs = False
    bare_os.remove(held)
    if ran_out_of_jobs:
        start_missing()  # for a job that was submitted just now, while the lease still seemed held


class _Watch:
    def __init__(self, cluster: str, held: str) -> None:
        self._cluster, self._held = cluster, held
        self._lifeline = markers.Lifeline(held)  # it goes with tailbell, and when another watch takes over
        self._jobs = self._open_jobs()
        self._next_look = time.monotonic() + FIRST_LOOK_SECONDS
        self._ends_at = time.monotonic() + _LONGEST_SECONDS

    def run(self) -> bool:
        """Has Slurm asked for as long as there is reason to. Returns whether the last job has ended."""
        from . import open_jobs

        if self._jobs and not open_jobs.may_be_watched_here(self._cluster):
            return False
        while not self._lifeline.is_cut and time.monotonic() < self._ends_at and _is_wanted():
            with contextlib.suppress(OSError):  # the file server's trouble
                if self._lifeline.is_there():
                    self._look_if_due()
                    if not self._has_jobs():
                        return True
            until_look = self._next_look - time.monotonic()
            time.sleep(until_look if 0 < until_look < _HEARTBEAT_SECONDS else _HEARTBEAT_SECONDS)
        return False

    def _look_if_due(self) -> None:
        from ...common import programs, pythons
        from . import open_jobs

        markers.touch(self._held)
        if time.monotonic() < self._next_look or _stands_by(self._cluster):
            return
        self._next_look = time.monotonic() + INTERVAL_SECONDS
        # The ends that it rings are not this allocation's.
        environment = {name: value for name, value in home.ENVIRON.items() if name != "SLURM_JOB_ID"}
        with contextlib.suppress(programs.OverdueError):
            command = pythons.command(open_jobs.look_in_turn)
            if programs.run(*command, seconds=LOOK_DEADLINE_SECONDS, env=environment).returncode > 0:
                raise TailbellError("the job watch has ended, since its copy of tailbell no longer runs")
        self._next_look = time.monotonic() + (open_jobs.turn(self._cluster).seconds_left() or INTERVAL_SECONDS)

    def _has_jobs(self) -> bool:
        """Returns whether any job is open. A new one gets its own seven days."""
        known, self._jobs = self._jobs, self._open_jobs()
        if self._jobs - known:
            self._ends_at = time.monotonic() + _LONGEST_SECONDS
        return bool(self._jobs)

    def _open_jobs(self) -> "set[str]":
        return {key_of(name) for name in file_names() if cluster_of(name) == self._cluster}
