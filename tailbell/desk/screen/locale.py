"""The person's language, where no variable gives it: under launchd, and on Windows."""

import locale
import plistlib
import sys
from pathlib import Path

from ...core.settings import Settings


def language(settings: Settings) -> str:
    """The system's language. Empty if the settings or the environment decide."""
    if settings.language or any(settings.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")):
        return ""
    if sys.platform == "win32":
        return "zh" if (locale.getlocale()[0] or "").startswith(("Chinese", "zh")) else ""
    try:
        preferences = plistlib.loads(Path("~/Library/Preferences/.GlobalPreferences.plist").expanduser().read_bytes())
        return str(preferences["AppleLanguages"][0])
    except (OSError, ValueError, LookupError):
        return ""
