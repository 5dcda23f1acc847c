"""Ring nothing for a while. Prompts that still wait ring when it ends.

On your own computer it also quiets the channels of linked hosts. On a host it quiets that host's channels.

examples:
  tailbell mute 45m
  tailbell mute               until tailbell unmute
  TAILBELL_MUTE=1 claude      only this agent
"""

import argparse
import time

from ...common import home, mute
from ...core import settings
from ...core.errors import TailbellError
from ..board import phrases


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("duration", nargs="*", metavar="DURATION", help="such as 90s, 45m or 1h30m")


def run(arguments: argparse.Namespace) -> int:
    text, until = " ".join(arguments.duration), mute.UNTIL_UNMUTED
    if text.strip().isdigit():
        raise TailbellError(f"{text} what? Give a unit, as in {text}m or {text}s.")
    if text:
        try:
            until = min(until, time.time() + settings.duration(text))
        except ValueError:
            raise TailbellError(f"{text!r} is not a duration. Give one such as 90s, 45m or 1h30m.") from None
    mute.mute(until)
    print(phrases.describe_mute(until))
    if __file__.startswith(home.LIBRARY):
        print("That quiets this host's channels. To stop banners, run it on your own computer.")
    return 0
