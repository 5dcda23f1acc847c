"""Show each session and job: those that wait for you, then finishes that you have not seen, then the rest.

examples:
  tailbell status --watch
  set -g status-right '#(tailbell status --line)'     in ~/.tmux.conf
"""

import argparse

from ..board import forms


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep it up to date until Ctrl-C")
    form = parser.add_mutually_exclusive_group()
    for name, meaning in (("line", "counts for a status bar, empty when all is calm"), ("json", "one JSON object")):
        form.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=meaning)
    form.add_argument("--format", choices=("waybar", "swiftbar"), help="for that bar, with a line for each session")
    parser.set_defaults(format="table")


def run(arguments: argparse.Namespace) -> int:
    from ..board.own import OwnSessions  # which the full install's command needs only when no listener runs

    own = OwnSessions(with_windows=arguments.format != "line")
    return forms.show(arguments, lambda: forms.Board(list(own.read().values()), [], []))
