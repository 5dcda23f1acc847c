"""Pauses between tries."""

LONGEST_SECONDS = 60.0  # what has lasted longer than this counts as having worked


class Backoff:
    """Gives pauses that double from `first`, and start there again after a success."""

    def __init__(self, first: float = 0.5) -> None:
        self._first, self._pause = first, first / 2

    def next(self, after_success: bool) -> float:
        self._pause = self._first if after_success else min(2 * self._pause, LONGEST_SECONDS)
        return self._pause
