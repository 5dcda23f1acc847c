"""Show each agent session, those that wait for you first, and the state of each link.

examples:
  tailbell status --watch
  set -g status-right '#(tailbell status --line)'     in ~/.tmux.conf
"""

import argparse

from .. import board


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep it up to date until Ctrl-C")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--line", action="store_true", help="one line for a status bar, empty when all is calm")
    form.add_argument("--json", action="store_true", help="one JSON object")


def run(arguments: argparse.Namespace) -> int:
    sessions = board.OwnSessions()
    return board.show(arguments, lambda: board.Board(sessions(), [], []))
