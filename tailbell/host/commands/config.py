"""Show each setting, its value and where that came from, or change one. Secrets are masked.

Settings are lines of NAME=value in ~/.tailbell/config, or environment variables, which win.

examples:
  tailbell config
  tailbell config set MIN_SECONDS 30
  tailbell config set PREVIEW 1 --host cluster
  tailbell config unset MIN_SECONDS
"""

import argparse
import sys

from ...common import bare_os, config_file, files, home, table
from ...core.errors import TailbellError
from ...core.settings import ALL, PREFIX, Settings, closest_name
from ...core.wording import plain
from ..doctor import checkup
from ..setup import scopes
from . import refuse_hosts

_NEED_HOOKS = (PREFIX + "APPROVE", PREFIX + "ANSWER")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("set", "unset"), help="without one, it shows all settings")
    parser.add_argument("name", nargs="?", metavar="NAME", help=f"with or without {PREFIX}")
    parser.add_argument("value", nargs="?", metavar="VALUE", help="for set")
    parser.add_argument("--host", help="that host's settings, in place of this machine's")


def run(arguments: argparse.Namespace) -> int:
    refuse_hosts(arguments.host)
    changed = carry_out(arguments)
    for name in scopes.for_listener(home.settings()):
        if changed in ("", name):
            print(scopes.unread_on_host(name))
    return 0


def carry_out(arguments: argparse.Namespace) -> str:
    """Shows, sets or unsets. Returns the name of the setting that it changed, if any."""
    name, value = checked(arguments)
    if not name:
        _show(home.settings())
        return ""
    if arguments.action == "set":
        config_file.update({name: value})
        print(f"{name} is now {_masked(name, value) or 'empty'}.")
    elif config_file.remove(name):
        print(f"{name} is back at its default." if name in ALL else f"{name} is removed.")
    else:
        print(f"{name} is not set in {files.pretty(home.CONFIG)}.")
    if name in home.ENVIRON:
        print(f"But the environment variable {name} is set here, and wins.")
    if name in _NEED_HOOKS:
        print("To bring the agents' hooks into line with it, run: tailbell install")
    return name


def checked(arguments: argparse.Namespace) -> "tuple[str, str]":
    """The setting's full name and its new value, or nothing if none is to change. Raises TailbellError."""
    if not arguments.action:
        return "", ""
    if not arguments.name or (arguments.value is None) != (arguments.action == "unset"):
        raise TailbellError("use: tailbell config set NAME VALUE, or: tailbell config unset NAME")
    name = arguments.name.upper().replace("-", "_")
    name = name if name.startswith(PREFIX) else PREFIX + name
    is_misspelt_in_file = arguments.action == "unset" and config_file.has(name)
    if name not in ALL and not is_misspelt_in_file:
        meant = closest_name(name)
        advice = f"Did you mean {meant}?" if meant else "To list them, run: tailbell config"
        raise TailbellError(f"{plain(name, 60)} is not a setting. {advice}")
    value = bare_os.as_utf8(arguments.value or "").strip()
    try:
        if value:
            ALL[name].read(value)
    except ValueError as error:
        raise TailbellError(f"{name} cannot be {plain(value, 60)!r}: {error}") from None
    return name, value


def _show(settings: Settings) -> None:
    rows = [(name, _masked(name, settings.lookup(name)[0]), settings.lookup(name)[1]) for name in ALL]
    print("\n".join(table.lay_out([("SETTING", "VALUE", "SOURCE"), *rows], coloured=2)))
    print(f"\nThe config file is {files.pretty(home.CONFIG)}")
    for problem in checkup.config_problems(settings):
        print(f"tailbell: {problem}", file=sys.stderr)


def _masked(name: str, text: str) -> str:
    has_password = "@" in text and "://" in text
    return "********" if text and (ALL[name].secret or has_password) else plain(text)
