"""The user's own commands and Slurm jobs, followed from their start to their end."""

from ...common import home

FOLDER = home.JOURNAL + "/jobs-v1"  # the format's version


def file_names() -> "list[str]":
    """One for each Slurm job whose end is still to ring."""
    return [name for name in home.names_in(FOLDER) if name.endswith(".json")]
