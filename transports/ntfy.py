"""Notices from an ntfy topic."""

from tailbell.desk.transport import Desk


def run(desk: Desk) -> None:
    """Off until TAILBELL_NTFY_LISTEN is set."""
