"""The one interface of backends and channels."""

from .notices import Notice


class Banner:
    """A notice, put into words. `title` and `body` are one line each, and plain text."""

    def __init__(self, notice: Notice, title: str, body: str) -> None:
        self.notice = notice
        self.title = title
        self.body = body
        self.has_rung = False  # another message has rung this device for it


class Outlet:
    """A way to reach the person."""

    def check(self) -> "str | None":
        """Why it cannot deliver, with the fix; None if it can. Shows nothing."""
        return None

    def show(self, banner: Banner) -> str:
        """Returns a handle for `withdraw`, or raises UndeliveredError."""
        raise NotImplementedError

    def has_lost(self, handle: str) -> bool:
        """Whether the banner went with the desktop session that showed it."""
        return False

    def withdraw(self, handle: str) -> None:
        """Takes a banner back where that can be done. The handle may be an earlier process's, or spent."""
