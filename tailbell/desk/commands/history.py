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
from ...core.delivery import FAILED, HELD, SENDING, SILENT, UNCONFIRMED
from ...core.wording import plain, tag
from ..listener import database, lock
from ..listener.store import HOSTS, MAX_HISTORY, Entry, Store

_KEYS = ("id", "time", "kind", "title", "project", "agent", "host", "session", "outcome", "reason")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=30, metavar="COUNT", help=f"how many; the last {MAX_HISTORY} are kept")
    parser.add_argument("--json", action="store_true", help="one JSON list, oldest first")


def run(arguments: argparse.Namespace) -> int:
    with closing(Store(read_only=True)) as store:
        entries = store.latest(max(0, min(arguments.n, MAX_HISTORY)))
        channels = _by_notice(store.beside_the_screen(since=entries[0].time)) if entries else {}
    fates = {entry.id: _on_channels(entry, channels.get(entry.id, [])) for entry in entries}
    if arguments.json:
        print(
            json.dumps(
                [{key: getattr(entry, key) for key in _KEYS} | {"channels": fates[entry.id]} for entry in entries]
            )
        )
        return 0
    rows = [
        (
            _when(entry.time),
            entry.outcome,
            plain(entry.title, 40),
            entry.agent,
            entry.host,
            tag(entry.session),
            "; ".join(filter(None, [entry.reason, *map(_in_words, fates[entry.id])])),
        )
        for entry in entries
    ]
    heading = ("WHEN", "OUTCOME", "NOTICE", "AGENT", "NODE", "SESSION", "WHY NOT, AND CHANNELS")
    print("\n".join(table.lay_out([heading, *rows], coloured=1)) if rows else "Nothing yet.")
    for report in database.damage_reports():
        print(f"\n{report}")
    if not lock.is_listening():
        print("\nNo listener runs, so nothing rings. Run: tailbell doctor")
    return 0


def _by_notice(entries: list[Entry]) -> dict[str, list[Entry]]:
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.id, []).append(entry)
    return grouped


def _on_channels(on_screen: Entry, elsewhere: list[Entry]) -> list[dict[str, str]]:
    """What became of a notice on each channel. The relay speaks where the host lacks that channel, or gave up."""
    hosts = {entry.outlet.removeprefix(HOSTS): entry for entry in elsewhere if entry.outlet.startswith(HOSTS)}
    relayed = {entry.outlet: entry for entry in elsewhere if not entry.outlet.startswith(HOSTS)}
    fates = []
    for name in sorted(hosts | relayed):
        host, relay = hosts.get(name), relayed.get(name)
        is_relayed = relay and (not host or host.outcome == FAILED or relay.outcome not in (HELD, SILENT))
        entry = relayed[name] if is_relayed else hosts[name]
        outcome = entry.outcome
        if not is_relayed and outcome in (HELD, SENDING):  # no receipt comes for a notice that no longer stands
            outcome = HELD if on_screen.standing else SILENT if outcome == HELD else UNCONFIRMED
        fates.append(
            {"name": name, "by": "relay" if is_relayed else "host", "outcome": outcome, "reason": entry.reason}
        )
    return fates


def _in_words(fate: dict[str, str]) -> str:
    words = f"{fate['name']}{' by relay' * (fate['by'] == 'relay')}: {fate['outcome']}"
    return f"{words} ({fate['reason']})" if fate["reason"] else words


def _when(moment: float) -> str:
    local = time.localtime(max(0, moment))
    return time.strftime("%H:%M:%S" if local[:3] == time.localtime()[:3] else "%m-%d %H:%M", local)
