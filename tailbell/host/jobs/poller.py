"""Has Slurm asked, once a minute, how submitted jobs ended.

The asking is a short process of its own, so that a slow Slurm never holds up the follower.
"""

import time

from ...common import fault_log
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from . import file_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

_INTERVAL_SECONDS = 60.0
_FIRST_LOOK_SECONDS = 10.0  # a job with a typo in it has failed by then
_DEADLINE_SECONDS = 600.0


class JobPoller:
    def __init__(self) -> None:
        self._due = 0.0
        self._asked_at = float("-inf")
        self._asking: "Popen[bytes] | None" = None

    def feed(self, event: Event) -> None:
        """Sees every event of the journal."""
        if event.type == events.SUBMITTED:
            soon = max(time.monotonic() + _FIRST_LOOK_SECONDS, self._asked_at + _INTERVAL_SECONDS)
            self._due = min(self._due, soon)

    def ask_if_due(self) -> None:
        """Called ten times a second; never blocks."""
        now = time.monotonic()
        if self._asking and self._asking.poll() is None:
            if now - self._asked_at > _DEADLINE_SECONDS:
                self._asking.kill()
        elif now >= self._due:
            self._due = now + _INTERVAL_SECONDS
            try:
                if file_names():
                    self._asked_at, self._asking = now, _ask()
            except (OSError, TailbellError) as error:
                fault_log.note("jobs", error)


def _ask() -> "Popen[bytes]":
    from ...common import programs, pythons  # most followers never need these
    from . import open_jobs

    return programs.start(*pythons.command(open_jobs.look), cwd="/")
