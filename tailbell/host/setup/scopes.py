"""Says which machine reads a setting, so that one made on the wrong machine can be pointed out."""

import shlex

from ...core.settings import ALL, PREFIX, Settings

# Each of these names a setting, and those that begin with it and an underscore.
_BY_AGENTS = ["PREVIEW", "SLOW_COMMAND_SECONDS", "BACKGROUND_AGENTS", "MUTE", "JOB_WATCH", "APPROVE", "ANSWER"]
_BY_LISTENER = [
    "RENDERER",
    "SOUND",
    "VOICE",
    "RESPECT_FOCUS",
    "HOSTS",
    "HOST_PATTERN",
    "NTFY_LISTEN",
    "NTFY_BASTION",
    "RELAY",
    "APPRISE",
]
_CHANNELS = PREFIX + "CHANNELS"


def for_listener(settings: Settings) -> "list[str]":
    """The settings in force that only a listener reads."""
    return _in_force(settings, _BY_LISTENER)


def for_agents(settings: Settings) -> "list[str]":
    """The settings in force that do nothing for another machine's agents."""
    return _in_force(settings, _BY_AGENTS if settings.relay else [*_BY_AGENTS, "CHANNELS"])


def unread_on_host(name: str) -> str:
    return f"{name} is read by the listener, so it does nothing on a host. Set it on your own computer."


def unread_for_host(name: str, host: str) -> str:
    return f"{name} is read where the agent runs, so this machine's does nothing for {host}"


def fix_for_host(settings: Settings, name: str, host: str) -> str:
    """The command that makes a setting count for a host's agents too."""
    if name == _CHANNELS:
        return f"tailbell config set {PREFIX}RELAY 1"
    value = "VALUE" if ALL[name].secret else shlex.quote(settings.lookup(name)[0])
    return f"tailbell config set {name} {value} --host {host}"


def _in_force(settings: Settings, families: "list[str]") -> "list[str]":
    starts = tuple(f"{PREFIX}{family}_" for family in families)
    changed = (name for name, each in ALL.items() if each.read(settings.lookup(name)[0]) != each.read(each.default))
    return [name for name in changed if (name + "_").startswith(starts)]
