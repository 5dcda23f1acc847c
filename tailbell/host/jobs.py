"""Learns from Slurm how submitted jobs ended."""

from ..core.events import Event


class JobWatch:
    def feed(self, event: Event) -> None:
        """Sees every event of the journal."""

    def tend(self) -> None:
        """Called ten times a second; never blocks."""
