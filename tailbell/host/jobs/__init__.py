"""The user's own commands and Slurm jobs, followed from their start to their end.

Slurm is asked by `open_jobs`, once a minute. A follower has that done through `poller`, and
`job_watch` does while there is no link. They take turns, by a lease.
"""

from ...common import home

FOLDER = home.JOURNAL + "/jobs-v1"  # the format's version
INTERVAL_SECONDS = 60.0
FIRST_LOOK_SECONDS = 10.0  # a job with a typo in it has failed by then
LOOK_DEADLINE_SECONDS = 600.0


def file_names() -> "list[str]":
    """Lists one file for each Slurm job whose end is still to ring."""
    return [name for name in home.names_in(FOLDER) if name.endswith(".json")]


def key_of(file_name: str) -> str:
    """Returns the start of a job's file name, which is ID@CLUSTER."""
    return file_name.partition(".")[0]


def cluster_of(file_name: str) -> str:
    """Returns the name of a job's cluster, in the form that its file name has."""
    return key_of(file_name).partition("@")[2]
