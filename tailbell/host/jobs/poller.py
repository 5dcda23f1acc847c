"""Has Slurm asked, once a minute, how submitted jobs ended.

The asking is a short process of its own, so that a slow Slurm never holds up the follower.
"""

import time

from ...common import fault_log
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from . import FIRST_LOOK_SECONDS, INTERVAL_SECONDS, LOOK_DEADLINE_SECONDS, file_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen


class JobPoller:
    def __init__(self) -> None:
        self._due = 0.0
        self._asked_at = float("-inf")
        self._asking: "Popen[bytes] | None" = None

    def feed(self, event: Event) -> None:
        """Takes each event of the journal, so as to ask soon after a submission."""
        if event.type == events.SUBMITTED:
            soon = max(time.monotonic() + FIRST_LOOK_SECONDS, self._asked_at + INTERVAL_SECONDS)
            self._due = min(self._due, soon)

    def ask_if_due(self) -> None:
        """Starts a look if one is due. It is called every few seconds at least, and never blocks."""
        now = time.monotonic()
        if self._asking and self._asking.poll() is None:
            if now - self._asked_at > LOOK_DEADLINE_SECONDS:
                self._asking.kill()
        elif now >= self._due:
            self._due = now + INTERVAL_SECONDS
            try:
                if file_names():
                    self._asked_at, self._asking = now, _ask()
            except (OSError, TailbellError) as error:
                fault_log.note("jobs", error)


def _ask() -> "Popen[bytes]":
    from ...common import programs, pythons  # most followers never need these
    from . import job_watch, open_jobs

    job_watch.start_missing()
    return programs.start(*pythons.command(open_jobs.look_in_turn), cwd="/")
