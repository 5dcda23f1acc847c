"""Asks Slurm's own commands what has become of jobs."""

import os
import re
import shutil

from ...common import home, programs
from ...core.errors import TailbellError
from ...core.records import Record
from ...core.wording import plain

# What the commands need to find the cluster. Never SLURM_JWT, which is a secret.
_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER")
_ENDS = {
    "COMPLETED": "job_completed",
    "FAILED": "job_failed",
    "TIMEOUT": "job_timeout",
    "DEADLINE": "job_timeout",
    "OUT_OF_MEMORY": "job_out_of_memory",
    "CANCELLED": "job_cancelled",
    "PREEMPTED": "job_preempted",
    "NODE_FAIL": "job_node_failed",
    "BOOT_FAIL": "job_node_failed",
}
# 19, 19_4, 19_[5-50%2] or 19+0; the raw id; CANCELLED by 0; 1-02:03:04; 3:0; the name, which may hold anything.
_ROW = re.compile(r"(\d+)(?:_\[([\d,:-]+)[^|]*|([_+]\d+))?\|(\d+)\|([A-Z_]+)[^|]*\|([^|]*)\|([\d:]*)\|(.*)")
_FIRST_FEDERATED_ID = 1 << 26  # the bits above hold the cluster that the job was submitted to
_NO_NAME_YET = "allocation"  # what the database calls a job until it has been told its name
_CLOCK = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")


class NoAccountingError(TailbellError):
    """This cluster keeps no record of jobs that have left the queue."""


class Task(Record):
    """A job, one task of an array, or one component of a heterogeneous job."""

    name: str = ""
    end: str = ""  # a reason's code; empty while it waits, runs or is requeued
    seconds: int = 0
    status: int = 0
    signal: int = 0
    has_moved: bool = False  # another cluster of the federation has started it, and only sacct knows more


class Site(Record):
    """How a cluster was reached from the user's shell. A follower's own environment is bare."""

    cluster: str = ""
    sacct: str = ""
    squeue: str = ""
    scontrol: str = ""
    variables: "dict[str, str]" = {}
    is_elsewhere: bool = False  # it was named with -M

    @staticmethod
    def here(cluster: str, timeout: float) -> "Site":
        """Returns the cluster of that name, or else this node's own."""
        site = Site(
            variables=_variables(*_VARIABLES),
            is_elsewhere=bool(cluster),
            sacct=_find("sacct"),
            squeue=_find("squeue"),
            scontrol=_find("scontrol"),
        )
        if not (site.sacct or site.squeue):
            raise TailbellError("neither sacct nor squeue is on PATH")
        return site.but(cluster=cluster or site.own_cluster(timeout))

    def own_cluster(self, timeout: float) -> str:
        """Returns the name of this node's cluster, if it tells. Clusters that share a home do not share job ids."""
        try:
            config = self._ask("scontrol", ["show", "config"], timeout)
        except TailbellError:
            return ""
        found = re.search(r"^ClusterName\s*= (\S+)", config, re.MULTILINE)
        return found.group(1) if found else ""

    def accounted(self, job_ids: "list[str]", timeout: float) -> "dict[str, dict[str, Task]]":
        """Returns each job's tasks, from the accounting database."""
        if not self.sacct:
            raise NoAccountingError("sacct is not on PATH")
        federated = [job_id for job_id in job_ids if _is_federated(job_id)]
        own = [job_id for job_id in job_ids if not _is_federated(job_id)]
        jobs: "dict[str, dict[str, Task]]" = {}
        # A federated job may run on any of the clusters, and its id is unique among them all.
        for asked, clusters in ((own, ["-M", self.cluster] * bool(self.cluster)), (federated, ["--allclusters"])):
            if asked:
                options = ["-nXP", "-o", "JobID,JobIDRaw,State,Elapsed,ExitCode,JobName", "-j", ",".join(asked)]
                jobs.update(_tasks(self._ask("sacct", options + clusters, timeout), asked))
        return jobs

    def queued(self, job_ids: "list[str]", timeout: float) -> "dict[str, dict[str, Task]]":
        """Returns each job's tasks, from the controller, which forgets a task some minutes after its end."""
        options = ["-ah", "-t", "all", "-o", "%i|%A|%T|%M||%j", "-j", ",".join(job_ids)]
        return _tasks(self._ask("squeue", options + ["-M", self.cluster] * self.is_elsewhere, timeout), job_ids)

    def _ask(self, program: str, options: "list[str]", timeout: float) -> str:
        # Built afresh, since the user's SQUEUE_ and SACCT_ variables would filter the answer.
        environment = _variables("HOME", "USER", "SLURM_JWT")
        environment.update(self.variables, SLURM_BITSTR_LEN="0")  # or a long list of tasks is cut short
        done = programs.run(getattr(self, program) or program, *options, seconds=timeout, env=environment)
        said = done.stderr.decode("utf-8", "replace")
        if "accounting storage is disabled" in said:
            raise NoAccountingError("Slurm keeps no accounting here")
        if done.returncode and "Invalid job id" not in said:
            raise TailbellError(f"{program} failed: {plain(said, 200)}")
        return done.stdout.decode("utf-8", "replace")


def _is_federated(job_id: str) -> bool:
    return int("0" + re.split(r"\D", job_id)[0]) >= _FIRST_FEDERATED_ID


def _variables(*names: str) -> "dict[str, str]":
    return {name: home.ENVIRON[name] for name in names if name in home.ENVIRON}


def _find(program: str) -> str:
    path = shutil.which(program)
    return os.path.abspath(path) if path else ""


def _tasks(rows: str, job_ids: "list[str]") -> "dict[str, dict[str, Task]]":
    jobs: "dict[str, dict[str, Task]]" = {job_id: {} for job_id in job_ids}
    for row in filter(None, map(_ROW.fullmatch, rows.split("\n"))):
        base, ranges, part, raw, state, elapsed, exit_code, name = row.groups("")
        status, _, signal = exit_code.partition(":")
        task = Task(
            name="" if name == _NO_NAME_YET else name,
            end=_ENDS.get(state, ""),
            seconds=_seconds(elapsed),
            has_moved=state == "REVOKED",
        )
        task.status, task.signal = int(status or 0), int(signal or 0)
        for task_id in [f"{base}_{index}" for index in _indexes(ranges)] if ranges else [base + part]:
            for job_id in jobs.keys() & {base, raw, task_id}:
                jobs[job_id][task_id] = task
    return jobs


def _indexes(ranges: str) -> "list[int]":
    """Returns the indexes in a list such as 1,4-9,11-21:2."""
    spans = re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", ranges)
    return [index for first, last, step in spans for index in range(int(first), int(last or first) + 1, int(step or 1))]


def _seconds(elapsed: str) -> int:
    found = _CLOCK.fullmatch(elapsed)
    return sum(int(count) * unit for count, unit in zip(found.groups("0"), (86400, 3600, 60, 1))) if found else 0
