import argparse

from ...host.commands import register
from ..remote import phone_setup

__doc__ = register.__doc__
configure = register.configure


def run(arguments: argparse.Namespace) -> int:
    if arguments.host:
        choice = "--approve" if arguments.approve else "--no-approve"
        return phone_setup.run_on_host(["register", choice, f"--tools={arguments.tools or ''}"], arguments)
    return register.run(arguments, phone_setup.act_on)
