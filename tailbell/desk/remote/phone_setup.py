"""The part of `phone` and `register` that needs the person's own computer: a QR code, and other hosts."""

import argparse
from collections.abc import Callable

import segno

from ...common import home
from ...core.records import from_json, to_json
from ...host.setup.phone_setup import Hint, PhoneDefaults, refuse_slips
from . import deploy, hosts, reach


def act_on(hint: Hint) -> None:
    if hint.address:
        segno.make_qr(hint.address).terminal(compact=True, border=2)


def run_on_host(
    argv: list[str],
    arguments: argparse.Namespace,
    telegram: dict[str, str] | None = None,
    take_hint: Callable[[Hint], None] = act_on,
) -> int:
    """Runs the command there, and offers it this machine's topic.

    No ntfy token is offered: the host may be shared, and the token may be good for much else.
    """
    hosts.check_aliases([arguments.host])
    settings = home.settings()
    refuse_slips("telegram" if telegram else "ntfy", arguments, settings)
    options = ["--defaults-on-stdin", f"--server={arguments.server or ''}", *(["--new"] if arguments.new else [])]
    ntfy = PhoneDefaults(server=settings.ntfy_server, topic=settings.ntfy_topic, clears=settings.ntfy_clear)
    defaults = PhoneDefaults(telegram=telegram) if telegram else ntfy
    with reach.for_one_command(settings, arguments.host, hosts.details(arguments.host), keep=False) as route:
        result = deploy.run(route, argv + options, to_json(defaults))
    for line in result.lines:
        if hint := from_json(line.encode()):
            take_hint(Hint.read(hint))
        else:
            print(f"{arguments.host}: {line}")
    return 0 if result.succeeded else 1
