"""Notes how far each node's clock is off, by the one that all share: the file server's.

A writer measures its own with each new segment, and leaves a note only if it is off. So this costs
next to nothing where the clocks agree.
"""

import time

from ...common import bare_os, home
from ...common.bare_os import native

TOLERANCE_SECONDS = 5.0
_FOLDER = home.JOURNAL + "/clocks-v1"  # for each node that is off, a file with the seconds by which it is ahead


def own_lead() -> float:
    """The seconds by which this node is ahead. The journal's folder must have been touched just now."""
    return time.time() - native.stat(home.JOURNAL).st_mtime


def note_own_lead() -> None:
    path, lead = _note(bare_os.hostname()), own_lead()
    if abs(lead) > TOLERANCE_SECONDS:
        home.replace(path, b"%d" % lead)
    else:
        bare_os.remove(path)


def noted_lead(host: str) -> int:
    try:
        return int(home.read(_note(host)) or 0)
    except ValueError:
        return 0


def _note(host: str) -> str:
    return f"{_FOLDER}/{home.file_name(host)}"
