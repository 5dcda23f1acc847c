import argparse

from ...host.commands import phone
from ..remote import phone_setup

__doc__ = phone.__doc__
configure = phone.configure


def run(arguments: argparse.Namespace) -> int:
    if arguments.host:
        return phone_setup.run_on_host(["phone"], arguments)
    return phone.run(arguments, phone_setup.say)
