"""Has a follower look after notices that wait in an outbox with nobody to send them."""

import time

from ...common import fault_log, home
from ...core.errors import TailbellError
from ...core.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

_LOOK_SECONDS = 30.0


class Strays:
    def __init__(self) -> None:
        self._due = 0.0
        self._keeper: "Popen[bytes] | None" = None

    def look_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.look()

    def look(self) -> None:
        """Looks for notices that wait with no courier.

        Also called when the person's state changes and when the link ends, since either may end a hold.
        """
        self._due = time.monotonic() + _LOOK_SECONDS
        if (self._keeper and self._keeper.poll() is None) or not home.names_in(home.OUTBOX):
            return
        from ... import channels  # most followers never need these
        from .outbox import Outbox

        try:
            settings = home.settings()
            boxes = [Outbox(name, settings, Event()) for name in settings.channels if name in channels.THIRD_PARTIES]
            if any(box.has_waiting() and not box.has_keeper() for box in boxes):
                self._keeper = _start_keeper()
        except (OSError, TailbellError) as error:
            fault_log.note("courier", error)


def _start_keeper() -> "Popen[bytes]":
    from ...common import programs, pythons
    from . import sender

    return programs.start(*pythons.command(sender.see_out_all), cwd="/")
