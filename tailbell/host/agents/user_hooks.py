"""What a user's or an administrator's settings say about hooks, for the agents that took up Claude Code's format."""

import sys

from ...common import deadlines, home
from ..registration import is_ours
from .fields import json_file, objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload

RIVAL_HOOK_SECONDS = 1.5


def has_rival(*settings_files: str) -> bool:
    """Whether someone else's PermissionRequest hook may answer before a person could."""
    return deadlines.unless_stalled(lambda: read_for_rival("PermissionRequest", *settings_files), False)


def read_for_rival(name: str, *settings_files: str) -> bool:
    """Whether someone else has a hook of that name. The caller has to guard against a stalled file server."""
    files = map(json_file, settings_files)
    groups = [group for file in files for group in objects(file.get("hooks"), name)]
    commands = [text(hook, "command") for group in groups for hook in objects(group, "hooks")]
    return not all(is_ours(command) or _is_ours_by_another_way(command) for command in commands)


def _is_ours_by_another_way(command: str) -> bool:
    """Whether it is the hook as a user registers it by hand, or as the plugin has it."""
    return "tailbell hook " in command or "tailbell/host/hook.sh" in command


def forbidden_by_policy(path: str, key: str) -> str:
    return f"a managed policy keeps your hooks from running ({key} in {path}): ask your administrator"


def system_settings(variable: str, unix_name: str, mac_name: str) -> str:
    """The administrator's file of Gemini CLI, or of an agent that descends from it."""
    folders = {"darwin": "/Library/Application Support/" + mac_name, "win32": "C:/ProgramData/" + unix_name}
    return home.ENVIRON.get(variable) or folders.get(sys.platform, "/etc/" + unix_name) + "/settings.json"


def hooks_turned_off(path: str, settings: "Payload") -> "list[str]":
    """The obstacle that `disableAllHooks` is, if it is set."""
    return [f"hooks are turned off: remove disableAllHooks from {path}"] if settings.get("disableAllHooks") else []
