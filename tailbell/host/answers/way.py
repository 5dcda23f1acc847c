"""What the desktop and the phone have in common, for the waiting hook."""

from ...core.offers import Answer


class Way:
    """A way by which an answer may come. An error in one ends that way alone."""

    is_over = False  # no answer can come by it any more

    def answer(self) -> "Answer | None":
        """Returns an answer that has come, without waiting. It is called only while the prompt is open."""
        raise NotImplementedError

    def claim(self) -> bool:
        """Makes that answer the one that counts. Returns False if its sender has taken it back."""
        return True

    def confirm(self) -> None:
        """Tells the sender that the agent has been given the answer."""

    def close(self) -> None:
        """Takes away all that was put before the person."""
