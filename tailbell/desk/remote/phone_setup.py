"""The part of `phone` and `register` that needs the person's own computer: a QR code, and other hosts."""

import argparse

import segno

from ...common import home
from ...core.records import to_json
from ...host.setup.phone_setup import SUBSCRIBE, Offer
from . import deploy, hosts, reach


def say(line: str, prefix: str = "") -> None:
    """Prints a line of the host side's, with a QR code if it is an address to subscribe to."""
    print(prefix + line)
    if line.startswith(SUBSCRIBE):
        segno.make_qr(line.removeprefix(SUBSCRIBE)).terminal(compact=True, border=2)


def run_on_host(argv: list[str], arguments: argparse.Namespace) -> int:
    """Runs the command there, and offers it this machine's topic.

    No token is offered: the host may be shared, and the token may be good for much else.
    """
    hosts.check_aliases([arguments.host])
    settings = home.settings()
    options = ["--offer-on-stdin", f"--server={arguments.server or ''}", *(["--new"] if arguments.new else [])]
    offer = Offer(server=settings.ntfy_server, topic=settings.ntfy_topic)
    with reach.for_one_command(settings, arguments.host, hosts.details(arguments.host), keep=False) as route:
        result = deploy.run(route, argv + options, to_json(offer))
    for line in result.lines:
        say(line, prefix=f"{arguments.host}: ")
    return 0 if result.succeeded else 1
