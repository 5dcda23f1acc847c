"""The tmux panes of this node's sessions."""

from ..core.notices import Notice, Snapshot


def select(notice: Notice) -> None:
    """Brings the notice's pane to the front, if it is on this node."""


class Sight:
    """Keeps track of which notices' panes are on a screen."""

    def changed(self, snapshot: Snapshot) -> bool:
        """Whether `mark` would now mark it differently. Called ten times a second."""
        return False

    def mark(self, snapshot: Snapshot) -> None:
        """Replaces the snapshot's notices with ones that say whether they are in view."""
