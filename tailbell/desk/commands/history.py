"""Show what rang, and what did not and why. It answers "why did I get nothing?"

examples:
  tailbell history
  tailbell history -n 200 --json
"""

import argparse
import json
import time
from contextlib import closing

from ...common import table
from ...core.wording import plain, tag
from ..listener import database, lock
from ..listener.store import MAX_HISTORY, Store

_KEYS = ("id", "time", "kind", "title", "project", "agent", "host", "session", "outcome", "reason")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=30, metavar="COUNT", help=f"how many; the last {MAX_HISTORY} are kept")
    parser.add_argument("--json", action="store_true", help="one JSON list, oldest first")


def run(arguments: argparse.Namespace) -> int:
    with closing(Store(read_only=True)) as store:
        entries = store.latest(max(0, min(arguments.n, MAX_HISTORY)))
    if arguments.json:
        print(json.dumps([{key: getattr(entry, key) for key in _KEYS} for entry in entries]))
        return 0
    rows = [
        (
            _when(entry.time),
            entry.outcome,
            plain(entry.title, 40),
            entry.agent,
            entry.host,
            tag(entry.session),
            entry.reason,
        )
        for entry in entries
    ]
    heading = ("WHEN", "OUTCOME", "NOTICE", "AGENT", "NODE", "SESSION", "WHY NOT")
    print("\n".join(table.lay_out([heading, *rows], coloured=1)) if rows else "Nothing yet.")
    for report in database.damage_reports():
        print(f"\n{report}")
    if not lock.is_listening():
        print("\nNo listener runs, so nothing rings. Run: tailbell doctor")
    return 0


def _when(moment: float) -> str:
    local = time.localtime(max(0, moment))
    return time.strftime("%H:%M:%S" if local[:3] == time.localtime()[:3] else "%m-%d %H:%M", local)
