"""Finds the versions of Claude Code's chat panel that this home's editors have."""

import glob
import re

from ...common import home

# From this version on, a prompt that fires no PermissionRequest still fires a Notification.
_FIRST_THAT_ALWAYS_TELLS = (2, 1, 328)
_EXTENSION_FOLDERS = (".*/extensions", ".local/share/*/extensions")  # VS Code, its forks and their servers


def has_old_panel() -> bool:
    """Whether one of them may ask for a permission with no hook at all."""
    patterns = (f"{glob.escape(home.USER)}/{folder}/anthropic.claude-code-*" for folder in _EXTENSION_FOLDERS)
    versions = (re.search(r"-(\d+)\.(\d+)\.(\d+)[^/\\]*$", path) for each in patterns for path in glob.glob(each))
    return any(not found or tuple(map(int, found.groups())) < _FIRST_THAT_ALWAYS_TELLS for found in versions)
