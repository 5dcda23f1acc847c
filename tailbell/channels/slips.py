"""Keeps a service off while a setting that may be its own cannot be read.

Its default would step in, and for ntfy that would send a private topic and token to the public server.
"""

import difflib
import re

from ..core.settings import ALL, CHANNELS, PREFIX, Problem, Settings

_PROXY = "HTTP_PROXY"
_ADDRESS = re.compile(r"://|SERVER|URL|PROXY")


def obstacle(channel: str, settings: Settings) -> "str | None":
    """Why the channel has to stay off, with the fix."""
    for problem in settings.problems:
        if _may_be_about(channel.upper(), problem):
            return f"{channel} stays off until this is mended, since it may be its own: {problem}"
    return None


def _may_be_about(channel: str, problem: Problem) -> bool:
    line = problem.line.replace("\0", "").upper()  # a file saved as UTF-16 has those
    if problem.name in ALL and PREFIX not in line.partition("=")[2]:
        return problem.name.startswith(PREFIX + channel) or problem.name == PREFIX + _PROXY
    if channel in line.partition("=")[0] or PREFIX + channel in line:
        return True
    written = re.split(r"[=:\s]", re.sub(r"^\W*(EXPORT\s+)?", "", line))[0].replace(PREFIX, "")
    meant = "".join(difflib.get_close_matches(written, [name[len(PREFIX) :] for name in ALL], 1, cutoff=0.75))
    if meant:
        return meant.startswith(channel) or meant == _PROXY
    return bool(_ADDRESS.search(line)) and not any(other.upper() in written for other in CHANNELS)
