"""Ring now, with a message. It works on any node that shares your home folder.

examples:
  tailbell ring "epoch 10 of 50"
  make test || tailbell ring tests are red
"""

import argparse

from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ..jobs import scripts
from ..workers import start


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("message", nargs="+", metavar="MESSAGE", help="what the banner says")


def run(arguments: argparse.Namespace) -> int:
    message = bare_os.as_utf8(" ".join(arguments.message)).strip()
    if not message:
        raise TailbellError("the message is empty")
    event = Event(type=events.TOLD, kind=events.INFO, text=message)
    start.publish(scripts.sign(event, "ring", "tailbell"), home.settings())
    return 0
