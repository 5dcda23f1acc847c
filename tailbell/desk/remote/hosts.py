"""The hosts that `install HOST` and `connect HOST` remember."""

import re

from ...common import bare_os, home, versioned_json
from ...core.errors import TailbellError
from ..transport import LOCAL

FILE = home.ROOT + "/hosts.json"


def is_alias(name: str) -> bool:
    """It goes into ssh's arguments and an editor's, where it must not read as an option."""
    return re.fullmatch(r"\w[\w.@:%+-]{0,254}", name) is not None and name != LOCAL


def check_aliases(names: list[str]) -> None:
    for name in names:
        if not is_alias(name):
            raise TailbellError(f"{name!r} cannot be a host's name. Give what you type after ssh, as one word.")


def remembered() -> dict[str, dict[str, object]]:
    return versioned_json.load(FILE)


def remember(alias: str, **details: object) -> None:
    hosts = remembered()
    versioned_json.save(FILE, hosts | {alias: hosts.get(alias, {}) | details})


def forget(alias: str) -> bool:
    hosts = remembered()
    found = hosts.pop(alias, None) is not None
    if hosts:
        versioned_json.save(FILE, hosts)
    else:
        bare_os.remove(FILE)
    return found
