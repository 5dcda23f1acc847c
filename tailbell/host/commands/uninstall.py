"""Remove what `tailbell install` added on this machine."""

import argparse

from ...common.files import Changes
from ..setup import installer
from . import refuse_hosts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="a host, as you name it to ssh")
    parser.add_argument("--forget", action="store_true", help="only stop following HOST; change nothing there")


def run(arguments: argparse.Namespace) -> int:
    refuse_hosts(arguments.hosts)
    return 0 if installer.uninstall(Changes()) else 1
