"""What a backend is. Backends register in the entry point group `tailbell.backends`."""

from collections.abc import Callable

from ..common.files import Changes
from ..core.errors import UndeliveredError
from ..core.outlet import Outlet
from ..core.settings import Settings

DEADLINE_SECONDS = 5.0


class HungError(UndeliveredError):
    def __init__(self, what: str, seconds: float = DEADLINE_SECONDS) -> None:
        super().__init__(f"{what} did not answer within {seconds:.0f} s")


class Backend(Outlet):
    """One way of drawing a banner, with its sound. Later banners wait for each call, so each has a deadline.

    `redraw` always gets a silent notice, and no banner has more buttons than `max_buttons` allows.
    """

    remedy = ""  # what to try, for a person who does not see its banners

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        """`on_click` takes the notice's id, and `on_press` that and the button's key. Any thread may call them.

        `settings` changes as the config file does. `on_press` is set once the backend is made.
        """
        self.settings = settings
        self.on_click = on_click
        self.on_press: Callable[[str, str], None] = lambda notice_id, key: None

    @classmethod
    def install(cls, changes: Changes) -> None:
        """Sets up what it needs on this machine."""

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        """Removes what it has left on this machine."""

    def check(self) -> str | None:
        try:
            self.probe()
        except UndeliveredError as error:
            return str(error)
        return None

    def probe(self) -> None:
        """Raises what `show` would, and shows nothing."""

    def advice(self) -> list[str]:
        """Names the system's settings that make its banners easy to miss, each with the fix."""
        return []

    def open_settings(self) -> None:
        """Opens the system's settings for notifications."""

    def is_do_not_disturb(self) -> bool:
        """Whether Do Not Disturb is on. False if that cannot be told."""
        return False

    def may_be_heard(self) -> bool:
        """Whether tailbell may itself play a sound or speak."""
        return not (self.settings.respect_focus and self.is_do_not_disturb())

    def close(self) -> None:
        """Ends what it started. Banners stay."""
