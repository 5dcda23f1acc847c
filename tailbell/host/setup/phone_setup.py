"""What `phone` and `register` share: a topic that nobody can guess, and where to subscribe to it."""

import argparse
import secrets
import sys
import urllib.parse
from typing import Callable

from ...channels import slips
from ...channels.web import address_problem
from ...common import config_file, files, home
from ...core.errors import TailbellError
from ...core.records import Record, from_json, to_json
from ...core.settings import ALL, Settings

_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # easy to type from a screen
_RANDOM_CHARACTERS = 26  # 128 bits


class PhoneDefaults(Record):
    """What the person's own computer uses, for a host that has no setting of its own."""

    server: str = ""
    topic: str = ""
    clears: bool = False  # TAILBELL_NTFY_CLEAR
    telegram: "dict[str, str]" = {}  # the channel's settings, and only for `phone --telegram`


class Hint(Record):
    """Something that only the person's own computer can act on."""

    address: str = ""  # to draw as a QR code
    is_cut_off: bool = False  # the host could not reach the service, so a relay may help


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", nargs="?", metavar="HOST", help="set up this host's agents, not this machine's")
    parser.add_argument("--server", metavar="URL", help="your own server")
    parser.add_argument("--new", action="store_true", help="choose anew, even if this is set up already")
    parser.add_argument("--defaults-on-stdin", action="store_true", help=argparse.SUPPRESS)


def read_defaults(arguments: argparse.Namespace) -> PhoneDefaults:
    given = from_json(sys.stdin.read().encode()) if arguments.defaults_on_stdin else None
    return PhoneDefaults.read(given or {})


def hints_for(arguments: argparse.Namespace) -> "Callable[[Hint], None]":
    """Returns how the host side gives hints: as lines of JSON if the person's computer runs it, else not at all."""
    return lambda hint: print(to_json(hint)) if arguments.defaults_on_stdin else None


def show_subscription(address: str, settings: Settings, give_hint: "Callable[[Hint], None]") -> None:
    print(f"Subscribe to this in the ntfy app: {address}")
    give_hint(Hint(address=address))
    if settings.ntfy_server.rstrip("/") != ALL["TAILBELL_NTFY_SERVER"].default:
        print("An iPhone is woken only if that server's server.yml has the line: upstream-base-url: https://ntfy.sh")


def refuse_slips(channel: str, arguments: argparse.Namespace, settings: Settings) -> None:
    """Keeps the default server from being taken for the person's choice, when their own line cannot be read."""
    obstacle = None if arguments.server else slips.obstacle(channel, settings)
    if obstacle:
        raise TailbellError(obstacle)


def choose_server(arguments: argparse.Namespace, settings: Settings, defaults: PhoneDefaults) -> str:
    refuse_slips("ntfy", arguments, settings)
    has_one = settings.is_set("TAILBELL_NTFY_SERVER") or settings.ntfy_topic
    server: str = arguments.server or (not has_one and defaults.server) or settings.ntfy_server
    problem = address_problem("--server" if arguments.server else "TAILBELL_NTFY_SERVER", server)
    if problem:
        raise TailbellError(problem)
    return server


def new_topic(prefix: str) -> str:
    return prefix + "".join(secrets.choice(_ALPHABET) for _ in range(_RANDOM_CHARACTERS))


def save(values: "dict[str, str]") -> Settings:
    """Writes the settings, unless the environment would overrule one. Returns those then in force."""
    for name, value in values.items():
        given, read = home.ENVIRON.get(name, value).strip(), ALL[name].read
        if not given or Settings("", {name: given}).problems or read(given) != read(value):
            raise TailbellError(f"{name} is set in the environment, which wins over the file. Unset it, and run again.")
    config_file.update(values)
    print(f"Wrote the settings to {files.pretty(home.CONFIG)}")
    return home.settings()


def server_name(settings: Settings) -> str:
    return urllib.parse.urlsplit(settings.ntfy_server).netloc
