"""Show what rang, and what did not and why. It answers "why did I get nothing?"

On a host it shows what the agents there raised, and what became of that on the host's own channels.

examples:
  tailbell history
  tailbell history -n 200 --json
"""

import argparse

from ..board import history


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=30, metavar="COUNT", help=f"how many, up to {history.MOST}")
    parser.add_argument("--json", action="store_true", help="one JSON list, oldest first")


def run(arguments: argparse.Namespace) -> int:
    history.show(history.from_journal(history.count_of(arguments)), arguments.json)
    if not arguments.json:
        print("\nFor what became of these on your screen, run tailbell history on your own computer.")
    return 0
