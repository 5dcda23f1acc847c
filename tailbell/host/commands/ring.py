"""Ring now, with a message. It works on any node that shares your home folder.

examples:
  tailbell ring "epoch 10 of 50"
  make test || tailbell ring tests are red
"""

import argparse

from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from .. import home, place, publisher, scripts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("message", nargs="+", metavar="MESSAGE", help="what the banner says")


def run(arguments: argparse.Namespace) -> int:
    message = place.as_utf8(" ".join(arguments.message)).strip()
    if not message:
        raise TailbellError("the message is empty")
    event = Event(type=events.TOLD, kind=events.INFO, text=message)
    publisher.publish(scripts.sign(event, "ring", "tailbell"), home.settings())
    return 0
