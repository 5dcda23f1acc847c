"""The hosts that `install HOST` and `connect HOST` remember."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ...common import bare_os, home, versioned_json
from ...common.files import pretty
from ...common.versioned_json import DamagedError
from ...core.errors import TailbellError
from ...host.setup import lock
from ..transport import LOCAL

FILE = home.ROOT + "/hosts.json"
_COPY = FILE + ".copy"  # read in its place while the file is damaged


@dataclass(frozen=True)
class Host:
    agents: list[str] = field(default_factory=list)  # those named to `install`; with none it registers all
    auto: bool = False  # the listener may log in with a key
    refused: str = ""  # why it no longer may
    revised: float = 0.0  # changes to tell a running listener to try again
    code: int = 0  # a checksum of what was installed, since an upgrade from a clone need not change the version
    via: list[str] = field(default_factory=list)  # the command that reaches it, if ssh does not
    via_folder: str = ""  # where that command was given,
    via_variables: dict[str, str] = field(default_factory=dict)  # and what it needs that a login service lacks


def is_alias(name: str) -> bool:
    """Whether the name is safe among the arguments of ssh and of an editor, where it must not read as an option."""
    return re.fullmatch(r"\w[\w.@:%+-]{0,254}", name) is not None and name != LOCAL


def check_aliases(names: list[str]) -> None:
    for name in names:
        if not is_alias(name):
            raise TailbellError(f"{name!r} cannot be a host's name. Give what you type after ssh, as one word.")


def remembered() -> dict[str, Host]:
    try:
        return _load(FILE)
    except DamagedError:
        if os.path.exists(_COPY):
            return _load(_COPY)
        raise


def details(alias: str) -> Host:
    return remembered().get(alias, Host())


def via(alias: str) -> list[str]:
    """The command that reaches the host, if that is known not to be ssh."""
    try:
        return details(alias).via
    except (TailbellError, OSError):
        return []


def damage() -> str | None:
    """What is wrong with the file, with the fix."""
    try:
        _load(FILE)
    except DamagedError as error:
        if os.path.exists(_COPY):
            return f"{pretty(FILE)} is damaged, so its last good copy is used. Mend it, or run: tailbell install"
        return str(error)
    except (TailbellError, OSError) as error:
        return str(error)
    return None


def remember(alias: str, **changes: Any) -> None:
    with _editing() as hosts:
        hosts[alias] = replace(hosts.get(alias, Host()), **changes)


def forget(alias: str) -> bool:
    with _editing() as hosts:
        return hosts.pop(alias, None) is not None


def restore() -> None:
    """Writes the file anew from its copy."""
    with _editing():
        pass


@contextmanager
def _editing() -> Iterator[dict[str, Host]]:
    """Gives the hosts to change, and saves them. Two installs at once take turns, or one's host would be lost."""
    home.make_folder(home.ROOT)
    with lock.held():
        hosts = remembered()
        yield hosts
        _save(hosts)


def _save(hosts: dict[str, Host]) -> None:
    """Writes the file and its copy. A damaged file is kept beside them."""
    if damage():
        os.replace(FILE, FILE + ".damaged")
    bare_os.remove(_COPY)  # which may be damaged itself
    entries = {alias: {name: value for name, value in asdict(host).items() if value} for alias, host in hosts.items()}
    for path in (FILE, _COPY):
        versioned_json.save(path, entries) if entries else bare_os.remove(path)


def _load(path: str) -> dict[str, Host]:
    hosts, defaults = {}, asdict(Host())
    for alias, entry in versioned_json.load(path).items():
        if not (is_alias(alias) and isinstance(entry, dict)):
            raise DamagedError(path)
        given = {name: value for name, value in entry.items() if name in defaults and value}
        if not all(_is_like(value, defaults[name]) for name, value in given.items()):
            raise DamagedError(path)
        hosts[alias] = Host(**given)
    return hosts


def _is_like(value: object, default: object) -> bool:
    """Whether it has the field's type. Lists and dicts hold text."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    is_number = isinstance(value, int) and isinstance(default, float)
    return (is_number or type(value) is type(default)) and all(isinstance(item, str) for item in items)
