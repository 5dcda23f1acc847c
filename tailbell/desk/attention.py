"""Whether the person is at the keyboard, and what they are looking at. In doubt, the answer is no."""

from ..core.notices import Notice


class Attention:
    def is_present(self) -> bool:
        """Called twice a second, so it answers from memory and refreshes that seldom."""
        return False

    def is_looking_at(self, notice: Notice, link: str) -> bool:
        """Called before a banner shows, and twice a second for a prompt that was held back."""
        return False
