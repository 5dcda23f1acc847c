"""Tells an answer key that was meant from one that was doubled, held, typed or pasted."""

QUIET_SECONDS = 0.5


class KeyGuard:
    """A key counts if nothing was typed and nothing changed under it for half a second before, nor after.

    After, too, because the first letter of a sentence that was meant for another window also follows a pause.
    """

    def __init__(self) -> None:
        self._stirred_at = float("-inf")
        self._pending: object = None

    def stir(self, now: float) -> None:
        """Starts the half second anew: other input has come, or what a key would answer has changed."""
        self._stirred_at, self._pending = max(now, self._stirred_at), None

    def press(self, key: object, now: float) -> bool:
        """Returns whether it came after quiet. If so, call `release` once QUIET_SECONDS have passed."""
        was_quiet = now - self._stirred_at >= QUIET_SECONDS
        self.stir(now)
        self._pending = key if was_quiet else None
        return was_quiet

    def release(self, key: object) -> bool:
        """Returns whether the key counts: it is the one that was last pressed, and nothing has come since."""
        return key is self._pending
