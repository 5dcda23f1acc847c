"""Tells an answer key that was meant from one that was doubled, held, typed or pasted."""

QUIET_SECONDS = 0.5
_BURST_SECONDS = 0.05  # longer than the gaps in a paste or between a held key's repeats
_ATTENTION_SECONDS = 20.0
_REPEAT_BEGINS_SECONDS = 2.0  # the longest that a keyboard can be set to wait before a held key repeats


class KeyGuard:
    """A key counts if nothing was typed and nothing changed under it for half a second before, nor just after.

    The first letter of a sentence that was meant for another window also comes after a pause. So "just
    after" is half a second too, unless the person has lately been working the inbox's own keys.
    It is also half a second straight after an answer, where the key might be that answer's, still held.
    """

    def __init__(self) -> None:
        self._stirred_at = self._attended_at = self._counted_at = float("-inf")
        self._pending: object = None

    def note_change(self, now: float) -> None:
        """Starts the half second anew, since what a key would answer has changed on the screen."""
        self._stirred_at, self._pending = max(now, self._stirred_at), None

    def note_input(self, now: float, is_for_the_inbox: bool) -> None:
        """Takes any input but an answer key. `is_for_the_inbox` is true of keys that move or scroll."""
        self.note_change(now)
        self._attended_at = now if is_for_the_inbox else float("-inf")

    def press(self, key: object, now: float) -> float | None:
        """Returns how long to wait before `release`, or None if the key is too early to count."""
        if now - self._stirred_at < QUIET_SECONDS:
            self.note_input(now, is_for_the_inbox=False)
            return None
        self._stirred_at, self._pending = now, key
        is_attended = now - self._attended_at < _ATTENTION_SECONDS
        may_be_held = now - self._counted_at < _REPEAT_BEGINS_SECONDS
        return _BURST_SECONDS if is_attended and not may_be_held else QUIET_SECONDS

    def release(self, key: object, now: float) -> bool:
        """Returns whether the key counts: it is the one that was last pressed, and nothing has come since."""
        if key is not self._pending:
            return False
        self._pending = None
        self._attended_at = self._counted_at = now
        return True
