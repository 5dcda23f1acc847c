"""Take one payload from an agent on stdin. Prints nothing and always exits 0.

example:
  echo '{"event": "done", "agent": "make", "session": "build"}' | tailbell hook generic
"""

import argparse

from .. import agents, hook


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=(*agents.NAMES, "generic"))


def run(arguments: argparse.Namespace) -> int:
    hook.main(arguments.agent)
