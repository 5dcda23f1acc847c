"""Register tailbell's hooks with the agents on this machine.

examples:
  tailbell install
  tailbell install --agent claude --dry-run
"""

import argparse

from ...common import home
from ...common.files import Changes
from ...core.notices import Notice
from ...core.wording import Wording
from .. import agents
from ..doctor import trial
from ..setup import installer
from . import refuse_hosts

WELCOME = "It works. Your agents will ring like this."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="a host, as you name it to ssh")
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        choices=agents.NAMES,
        help="register this agent, found or not, and no other; may be repeated",
    )
    parser.add_argument("--no-service", action="store_true", help="do not start the listener at login")
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument("--no-trial", action="store_true", help="send no test notification")


def run(arguments: argparse.Namespace) -> int:
    refuse_hosts(arguments.hosts)
    complete = installer.install(Changes(arguments.dry_run), arguments.agent, with_launcher=True)
    if not (arguments.dry_run or arguments.no_trial):
        banner = Wording(home.settings()).banner(welcome_and_retract())
        print(f"\n{banner.title}\n{banner.body}\n\nFor banners on your own computer, run there: tailbell install HOST")
    return 0 if complete else 1


def welcome() -> Notice:
    """Rings through the hook, for a listener that follows this home."""
    return trial.ring(WELCOME)


def welcome_and_retract() -> Notice:
    """Rings through the hook, for a caller that shows the notice itself."""
    notice = welcome()
    trial.retract(notice)
    return notice
