"""The failures that tailbell expects."""


class TailbellError(Exception):
    """A failure whose message names the cause and, where there is one, the fix.

    The message is shown and logged, so it never holds a secret or text from an agent's payload.
    """


class UndeliveredError(TailbellError):
    """A backend or channel did not deliver a banner."""


class PassingError(UndeliveredError):
    """A failure that is worth another try, no sooner than `pause` seconds from now."""

    def __init__(self, message: str, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause
