"""Go to the session that has waited longest, or else to the oldest finish that you have not seen.

examples:
  tailbell go
  tailbell go heron/fix-login               by name, or part of one, by tag or by id
  bind g run-shell -b 'tailbell go 2>&1'    in ~/.tmux.conf
"""

import argparse

from ...common import bare_os
from ...core import wire
from ...core.errors import TailbellError
from ...core.notices import Activity
from ..board import phrases, sessions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="*", metavar="SESSION", help="a name, a tag or an id from tailbell status")


def run(arguments: argparse.Namespace) -> int:
    session, reply = select_own(bare_os.as_utf8(" ".join(arguments.session)))
    return report(*phrases.outcome(session, reply, was_raised=False, from_node=bare_os.hostname()))


def select_own(wanted: str) -> "tuple[Activity, wire.Reply]":
    """Picks a session of this home, marks it as seen, and selects its tmux pane."""
    from ..board.own import OwnSessions  # not at the top: the full install's command leaves this to the listener
    from ..link import visibility

    own = OwnSessions()
    listed = own.read()
    activities = list(listed.values())
    position = sessions.pick(activities, wanted)
    session = activities[position]
    own.mark_seen(list(listed)[position], session.unseen)
    return session, visibility.select(session) or visibility.select_elsewhere(session, activities)


def report(was_reached: bool, remark: str) -> int:
    """Is silent when all went well, since tmux puts what a key's command prints in place of the pane."""
    if not was_reached:
        raise TailbellError(remark)
    if remark:
        print(remark)
    return 0
