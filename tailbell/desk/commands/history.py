"""The listener's history, with what became of each notice on the channels."""

import argparse
from contextlib import closing

from ...core.delivery import FAILED, HELD, SILENT
from ...host.board import history
from ...host.commands import history as host_history
from ..listener import database, lock
from ..listener.store import HOSTS, Entry, Store

__doc__, configure = host_history.__doc__, host_history.configure


def run(arguments: argparse.Namespace) -> int:
    with closing(Store(read_only=True)) as store:
        entries = store.latest(history.count_of(arguments))
        channels = _by_notice(store.beside_the_screen(since=entries[0].time)) if entries else {}
    lines = [
        history.Line.read(entry._asdict()).but(channels=_on_channels(entry, channels.get(entry.id, [])))
        for entry in entries
    ]
    history.show(lines, arguments.json)
    if not arguments.json:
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
        outcome = entry.outcome if is_relayed else history.last_word(entry.outcome, on_screen.standing)
        fates.append(
            {"name": name, "by": "relay" if is_relayed else "host", "outcome": outcome, "reason": entry.reason}
        )
    return fates
