"""Finds the hooks that Claude Code runs besides tailbell's: from settings, an administrator, plugins or options."""

from ...common import bare_os, deadlines, home
from ...core.records import to_json
from ..registration import is_ours
from .fields import json_file, objects, text
from .surroundings import arguments_of
from .user_hooks import forbidden_by_policy, read_for_rival

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload

_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
_SWITCHES = ("disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization")
_OPTIONS_THAT_ADD_HOOKS = (b"--settings", b"--plugin-dir")


def has_rival_hook(name: str, folder: str, users_settings: "list[str]", pid: int) -> bool:
    """Whether one of them has that name, and so may answer its prompt. `folder` is Claude Code's own."""
    if pid and any(word.startswith(_OPTIONS_THAT_ADD_HOOKS) for word in arguments_of(pid)):
        return True
    settings = [*users_settings, *_managed_settings(folder)]
    return deadlines.unless_stalled(
        lambda: read_for_rival(name, *settings, *_plugins_hook_files(folder, settings)), False
    )


def forbidding_policies(folder: str) -> "list[str]":
    """The obstacles in an administrator's settings. There is none if those register tailbell's hooks themselves."""
    managed = {path: json_file(path) for path in _managed_settings(folder) if path.endswith(".json")}
    if not any(settings.get("disableAllHooks") for settings in managed.values()) and is_ours(to_json(managed)):
        return []
    return [
        forbidden_by_policy(path, key)
        for path, settings in managed.items()
        for key in _SWITCHES
        if settings.get(key) is True or (isinstance(settings.get(key), list) and "hooks" in settings[key])
    ]


def _managed_settings(folder: str) -> "list[str]":
    files = [folder + "/remote-settings.json"]
    for managed in filter(bare_os.exists, _MANAGED_FOLDERS):
        drop_ins = managed + "/managed-settings.d"
        files += [managed + "/managed-settings.json", *(f"{drop_ins}/{name}" for name in home.names_in(drop_ins))]
    return files


def _plugins_hook_files(folder: str, settings: "list[str]") -> "list[str]":
    installed = json_file(folder + "/plugins/installed_plugins.json").get("plugins")
    if not installed:
        return []
    enabled: "Payload" = {}
    for choices in (json_file(path).get("enabledPlugins") for path in settings):
        enabled.update(choices if isinstance(choices, dict) else {})
    roots = [text(copy, "installPath") for name in enabled if enabled[name] for copy in objects(installed, name)]
    return [file for root in roots for file in _hook_files_of(root)]


def _hook_files_of(plugin: str) -> "list[str]":
    """Its usual file, and its manifest, which may hold hooks or name further files."""
    manifest = plugin + "/.claude-plugin/plugin.json"
    named = json_file(manifest).get("hooks")
    names = [name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)]
    return [plugin + "/hooks/hooks.json", manifest, *(f"{plugin}/{name}" for name in names)]
