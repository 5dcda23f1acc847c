"""The one interface of backends and channels."""

from .events import PROMPT_KINDS
from .notices import Notice


class Button:
    """A choice on a banner. A press reports `key`, which the person never sees. `label` is plain text."""

    def __init__(self, key: str, label: str) -> None:
        self.key = key
        self.label = label


class Banner:
    """A notice, put into words. `title` and `body` are one line each, and plain text."""

    def __init__(self, notice: Notice, title: str, body: str, buttons: "tuple[Button, ...]" = ()) -> None:
        self.notice = notice
        self.title = title
        self.body = body
        self.buttons = buttons  # an outlet draws all of them or none
        self.stays = notice.kind in PROMPT_KINDS  # it must not expire
        self.has_rung = False  # another message has rung this device for it


class Outlet:
    """A way to reach the person."""

    shortfall = ""  # a sentence for `status`, while it does less than it should

    def check(self) -> "str | None":
        """Why it cannot deliver, with the fix; None if it can. Shows nothing."""
        return None

    def show(self, banner: Banner) -> str:
        """Returns a handle for `withdraw`, or raises UndeliveredError."""
        raise NotImplementedError

    def redraw(self, handle: str, banner: Banner) -> str:
        """Changes a banner in place and without sound, and returns its handle from now on.

        One that the person has closed stays closed. An outlet that cannot redraw leaves the banner as it is.
        """
        return handle

    def doubt(self, handle: str) -> str:
        """Why it cannot tell whether that banner was drawn. Empty if it can."""
        return ""

    def is_muffled(self, handle: str) -> bool:
        """Whether Do Not Disturb keeps that banner from the person just now."""
        return False

    def max_buttons(self) -> int:
        """How many buttons it can draw on one banner."""
        return 0

    def has_lost(self, handle: str) -> bool:
        """Whether the banner went with the desktop session that showed it."""
        return False

    def withdraw(self, handle: str) -> None:
        """Takes a banner back where that can be done. The handle may be an earlier process's, or spent."""
