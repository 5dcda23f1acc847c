"""What the user's own settings say about hooks, for the agents that took up Claude Code's format."""

from ..registration import is_ours
from .fields import json_file, objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload

RIVAL_HOOK_SECONDS = 1.5


def has_rival(*settings_files: str) -> bool:
    """Whether someone else's PermissionRequest hook may answer before a person could."""
    groups = [group for path in settings_files for group in objects(json_file(path).get("hooks"), "PermissionRequest")]
    commands = [text(hook, "command") for group in groups for hook in objects(group, "hooks")]
    return not all(is_ours(command) or "tailbell hook " in command for command in commands)


def hooks_turned_off(path: str, settings: "Payload") -> "list[str]":
    """The obstacle, for the agents that have Claude Code's switch."""
    return [f"hooks are turned off: remove disableAllHooks from {path}"] if settings.get("disableAllHooks") else []
