"""What linked listeners say of the person, kept where couriers on any node can read it."""

from ..core.notices import DeskState


class Report:
    """One listener's word, kept up by its follower."""

    def renew(self, desk: DeskState) -> None:
        """Called on every change, and at least every few seconds."""

    def retract(self) -> None:
        """Called when the link ends."""
