"""Ring once when a Slurm job that is already submitted has ended, however it ends.

examples:
  tailbell watch 4711
  tailbell watch 4712_3 4713
  tailbell watch $(squeue --me -h -o %F | sort -u)
"""

import argparse
import re
import sys

from ...common import home
from ...core.errors import TailbellError
from ..jobs import open_jobs

_LARGEST_ID = 2**31 - 1  # given a larger one, squeue refuses to tell of the others too


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("jobs", nargs="+", type=_job, metavar="JOBID", help="a job, an array or one of its tasks")
    parser.add_argument("-M", "--cluster", default=home.ENVIRON.get("SLURM_CLUSTERS", ""), help="the jobs' cluster")


def _job(text: str) -> "tuple[str, ...]":
    """The id, and the cluster that `sbatch --parsable` may print after it."""
    found = re.fullmatch(r"([1-9][0-9]{0,9}(?:[_+][0-9]{1,10})?)(?:;(\S+))?", text)
    if not found or max(map(int, re.split("[_+]", found.group(1)))) > _LARGEST_ID:
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a job id such as 4711 or 4711_3")
    return found.groups("")


def run(arguments: argparse.Namespace) -> int:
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
