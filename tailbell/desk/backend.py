"""What a backend is. Backends register in the entry point group `tailbell.backends`."""

from collections.abc import Callable

from ..core.outlet import Outlet
from ..core.settings import Settings


class Backend(Outlet):
    """One way of drawing a banner."""

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        """`on_click` takes the notice's id, from any thread."""
        self.settings = settings
        self.on_click = on_click

    def close(self) -> None:
        """Ends what it started. Banners stay."""
