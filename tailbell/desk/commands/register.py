"""Runs `register` with a QR code here, or on a host. Its help is the host side's."""

import argparse

from ...host.commands import register
from ..remote import phone_setup

__doc__ = register.__doc__
configure = register.configure
_CHOICES = ("--answer", "--no-answer", "--approve", "--no-approve")


def run(arguments: argparse.Namespace) -> int:
    if arguments.host:
        register.check_options(arguments)
        (choice,) = (option for option in _CHOICES if getattr(arguments, option[2:].replace("-", "_")))
        return phone_setup.run_on_host(["register", choice, f"--tools={arguments.tools or ''}"], arguments)
    return register.run(arguments, phone_setup.act_on)
