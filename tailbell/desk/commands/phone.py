import argparse

from ...host.commands import phone
from ...host.setup import telegram_setup
from ..remote import hosts, phone_setup

__doc__ = phone.__doc__
configure = phone.configure


def run(arguments: argparse.Namespace) -> int:
    if not arguments.host:
        return phone.run(arguments, phone_setup.act_on)
    if arguments.telegram:
        hosts.check_aliases([arguments.host])  # before the person is put to any trouble
        values = telegram_setup.choose(arguments, phone_setup.act_on)
        print(f"{arguments.host} gets the bot's token, in a file that only you and its administrators can read.")
        return phone_setup.run_on_host(["phone", "--telegram"], arguments, telegram=values)
    return phone_setup.run_on_host(["phone", *(["--android"] if arguments.android else [])], arguments)
