"""Check every link from the agents' hooks to your screen, here and on each host, and print each fix.

Exits 1 if a link is broken.

examples:
  tailbell doctor
  tailbell doctor --test
"""

import argparse
import time

from ...common import home
from ...core.errors import TailbellError
from ...core.notices import Notice
from ...core.settings import ALL
from ..doctor import checkup, findings, trial
from ..setup import scopes

TEST_MESSAGE = "This is a test"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", action="store_true", help="also send a real event to the screen and each channel")
    parser.add_argument("--json", action="store_true", help="one JSON object")
    parser.add_argument("--known-as", default="", help=argparse.SUPPRESS)  # the person's computer's name for this host


def run(arguments: argparse.Namespace) -> int:
    found, notice = examine(arguments.test, arguments.known_as)
    test = {"test_id": notice.id, "test_age": time.time() - notice.time} if notice else {}
    settings = home.settings()
    found += [findings.note("config", scopes.unread_on_host(name)) for name in scopes.for_listener(settings)]
    return findings.report(found, arguments.json, settings=list(filter(settings.is_set, ALL)), **test)


def examine(test: bool, known_as: str = "") -> "tuple[list[findings.Finding], Notice | None]":
    """Runs the checks. With `test`, it also returns the notice that a listener should now show."""
    settings, install = home.settings(), f"tailbell install {known_as}".strip()
    found = list(checkup.check(settings, install))
    if not test:
        return found, None
    try:
        notice = trial.ring(TEST_MESSAGE)
    except TailbellError as error:
        return [*found, findings.broken("test hook", str(error), install)], None
    return [*found, *checkup.test_channels(settings, notice)], notice
