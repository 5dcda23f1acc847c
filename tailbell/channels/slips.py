"""Keeps a service off while a setting that may be its own cannot be read.

Its default would step in, and for ntfy that would send a private topic and token to the public server.
"""

import re

from ..core.settings import ALL, CHANNELS, PREFIX, Problem, Settings, closest_name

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
        return _is_read_by(channel, problem.name)
    if channel in line.partition("=")[0] or PREFIX + channel in line:
        return True
    written = re.split(r"[=:\s]", re.sub(r"^\W*(EXPORT\s+)?", "", line))[0].replace(PREFIX, "")
    meant = closest_name(written, likeness=0.75)
    if meant:
        return _is_read_by(channel, meant)
    return bool(_ADDRESS.search(line)) and not any(other.upper() in written for other in CHANNELS)


def _is_read_by(channel: str, setting: str) -> bool:
    return setting.startswith(PREFIX + channel) or setting == PREFIX + "HTTP_PROXY"
