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
from ..doctor import checkup, findings, trial

TEST_MESSAGE = "This is a test"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", action="store_true", help="also send a real event to the screen and each channel")
    parser.add_argument("--json", action="store_true", help="one JSON object")


def run(arguments: argparse.Namespace) -> int:
    found, notice = examine(arguments.test)
    test = {"test_id": notice.id, "test_age": time.time() - notice.time} if notice else {}
    return findings.report(found, arguments.json, **test)


def examine(test: bool) -> "tuple[list[findings.Finding], Notice | None]":
    """With `test`, also the notice that a listener should now show."""
    settings = home.settings()
    found = list(checkup.check(settings))
    if not test:
        return found, None
    try:
        notice = trial.ring(TEST_MESSAGE)
    except TailbellError as error:
        return [*found, findings.broken("test hook", str(error), checkup.INSTALL)], None
    return [*found, *checkup.test_channels(settings, notice)], notice
