"""Redrawing, on the systems where a banner takes the place of an earlier one of the same name."""

from tailbell.core.outlet import Banner
from tailbell.desk.backend import Backend


class Replacing(Backend):
    """A backend whose handle for a banner follows from the notice's id."""

    def is_up(self, handle: str) -> bool:
        """Whether the system still holds the banner, on the screen or in its list."""
        raise NotImplementedError

    def redraw(self, handle: str, banner: Banner) -> str:
        if not self.is_up(handle):
            return handle
        new_handle = self.show(banner)
        if new_handle != handle:
            self.withdraw(handle)
        return new_handle
