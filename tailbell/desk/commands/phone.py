"""Runs `phone` with a QR code here, or on a host. Its help is the host side's."""

import argparse
import sys
from contextlib import suppress

from ...common import home
from ...core.wording import plain
from ...host.commands import phone
from ...host.setup import telegram_setup
from ...host.setup.phone_setup import Hint, PhoneDefaults, choose_server, save
from ..remote import hosts, phone_setup

__doc__ = phone.__doc__
configure = phone.configure


def run(arguments: argparse.Namespace) -> int:
    if not arguments.host:
        return phone.run(arguments, phone_setup.act_on)
    hosts.check_aliases([arguments.host])  # before the person is put to any trouble
    telegram = {}
    if arguments.telegram:
        telegram = telegram_setup.choose(arguments, phone_setup.act_on)
        print(f"{arguments.host} gets the bot's token, in a file that only you and its administrators can read.")
    hints: list[Hint] = []

    def take_hint(hint: Hint) -> None:
        hints.append(hint)
        phone_setup.act_on(hint)

    options = [f"--{name}" for name in ("telegram", "android") if getattr(arguments, name)]
    status = phone_setup.run_on_host(["phone", *options], arguments, telegram, take_hint)
    if not any(hint.is_cut_off for hint in hints):
        return status
    server, _, topic = hints[0].address.rpartition("/")
    return _offer_relay(arguments, PhoneDefaults(server=server, topic=topic, telegram=telegram))


def _offer_relay(arguments: argparse.Namespace, hosts_own: PhoneDefaults) -> int:
    """Sets the same channel up here and turns the relay on, if the person says so."""
    settings = home.settings()
    channel = "telegram" if arguments.telegram else "ntfy"
    if settings.relay and channel in settings.channels:
        print(f"This computer relays to {channel}, so {arguments.host}'s notices go out while it is awake and linked.")
        return 0
    service = "Telegram" if arguments.telegram else plain(choose_server(arguments, settings, hosts_own))
    print(f"\nThis computer can send to {service} in {arguments.host}'s place, while it is awake and linked.")
    print("It would do so for every host that it follows, and send its own agents' notices too.")
    if not sys.stdin.isatty():
        print("To turn that on, run this again in a terminal.")
        return 1
    answer = ""
    with suppress(EOFError):
        answer = input("Turn that on? [y/N] ")
    if answer.strip().lower() not in ("y", "yes"):
        return 1
    arguments.new = False  # a topic that this computer has may serve other hosts
    phone.set_up(arguments, hosts_own, phone_setup.act_on)
    save({"TAILBELL_RELAY": "1"})
    print("The relay is on.")
    return 0
