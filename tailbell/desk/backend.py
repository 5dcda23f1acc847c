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
    """One way of drawing a banner, with its sound. The listener waits for each call, so each has a deadline."""

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        """`on_click` takes the notice's id, from any thread. `settings` changes as the config file does."""
        self.settings = settings
        self.on_click = on_click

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

    def is_do_not_disturb(self) -> bool:
        """False if that cannot be told."""
        return False

    def may_be_heard(self) -> bool:
        """Whether tailbell may itself play a sound or speak."""
        return not (self.settings.respect_focus and self.is_do_not_disturb())

    def close(self) -> None:
        """Ends what it started. Banners stay."""
