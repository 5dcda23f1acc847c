"""Ring once when a Slurm job that is already submitted, or a process that already runs, has ended.

examples:
  tailbell watch 4711
  tailbell watch 4712_3 4713
  tailbell watch $(squeue --me -h -o %F | sort -u)
  tailbell watch --pid 31337
"""

import argparse
import os
import re
import sys

from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.wording import plain
from ..agents import surroundings
from ..jobs import command_names, open_jobs, scripts
from ..workers import start

_LARGEST_ID = 2**31 - 1  # given a larger one, squeue refuses to tell of the others too


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("jobs", nargs="*", default=[], type=_job, metavar="JOBID", help="a job, an array or its task")
    what.add_argument("--pid", type=_pid, help="a process of yours on this node; its exit status cannot be known")
    parser.add_argument("--name", default="", help="what the banner and the inbox call that process")
    parser.add_argument("-M", "--cluster", default=home.ENVIRON.get("SLURM_CLUSTERS", ""), help="the jobs' cluster")


def _job(text: str) -> "tuple[str, ...]":
    """The id, and the cluster that `sbatch --parsable` may print after it."""
    found = re.fullmatch(r"([1-9][0-9]{0,9}(?:[_+][0-9]{1,10})?)(?:;(\S+))?", text)
    if not found or max(map(int, re.split("[_+]", found.group(1)))) > _LARGEST_ID:
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a job id such as 4711 or 4711_3")
    return found.groups("")


def _pid(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a process id")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    if arguments.pid:
        return _watch_process(arguments.pid, bare_os.as_utf8(arguments.name))
    if arguments.name:
        raise TailbellError("--name goes with --pid. A Slurm job has the name that it was submitted with.")
    return _watch_jobs(arguments)


def _watch_process(pid: int, given_name: str) -> int:
    """Starts a session for it, whose watcher reports the end."""
    if not bare_os.is_alive(pid):
        raise TailbellError(f"no process of yours has the id {pid} on {bare_os.hostname()}")
    command = [os.fsdecode(word) for word in surroundings.arguments_of(pid)] or ["process"]
    event = Event(type=events.STARTED, pid=pid, observed=True, job=command_names.with_script(command))
    scripts.sign(event, "run", command_names.program(command[0]))
    start.publish(event.but(given_name=given_name), home.settings())
    print(f"Process {pid} ({plain(event.job)}) will ring when it ends.")
    return 0


def _watch_jobs(arguments: argparse.Namespace) -> int:
    if "," in arguments.cluster or arguments.cluster == "all":
        raise TailbellError("a job id belongs to one cluster. Name it with -M.")
    by_cluster: "dict[str, dict[str, None]]" = {}
    for job_id, cluster in arguments.jobs:
        by_cluster.setdefault(cluster or arguments.cluster, {})[job_id] = None
    status = 0
    for cluster, job_ids in by_cluster.items():
        for job_id, outcome in open_jobs.watch(list(job_ids), cluster):
            if isinstance(outcome, TailbellError):
                print(f"tailbell: {outcome}", file=sys.stderr)
                status = 1
            else:
                print(f"Job {job_id} will ring when it ends." if outcome else f"Job {job_id} has ended, and rings now.")
    return status
