"""Large journals, made of one real turn."""

import collections
import json
import os
import random
import time
import uuid

from tailbell.host.journal import names
from tests.rigs.waiting import until

LARGE_JOURNALS = {
    "200 sessions": {"events": 10_000, "sessions": 200, "nodes": 4, "days": 6},
    "2,000 sessions on 1,000 nodes": {"events": 100_000, "sessions": 2000, "nodes": 1000, "days": 6},
}
A_MONTH = {"events": 15_000, "sessions": 60, "nodes": 4, "days": 30}  # of 100 turns a day
_TURN = ("started", "blocked", "answered", "stopped", "rested")


def _recorded(machine):
    lines = [line for path in machine.home.glob(".tailbell/journal/v1/*") for line in path.read_text().splitlines()]
    return {event["type"]: event for event in map(json.loads, filter(None, lines))}


def _sample_turn(machine):
    """Each kind of event as the hook writes it. They are taken out of the journal again."""
    session = machine.session(TERM="xterm-256color", TERM_PROGRAM="tmux").with_process()
    session.set_status("busy", time.time()).prompt().ask().answer().stop().set_status("idle", time.time())
    until(lambda: "rested" in _recorded(machine))
    session.send("SessionEnd", reason="logout").agent.kill()
    samples = _recorded(machine)
    for segment in machine.home.glob(".tailbell/journal/v1/*"):
        segment.unlink()
    return samples


def fill_journal(machine, events, sessions, nodes, days):
    """Whole turns over the days before the last hour, pruned as the hook prunes. On many nodes, each session ends."""
    samples, chance, segments, now = _sample_turn(machine), random.Random(1), collections.defaultdict(list), time.time()
    ids = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(sessions)]
    turns, booted = events // len(_TURN), now - (days + 1) * 86400
    for turn in range(turns):
        number = turn * sessions // turns if nodes > 10 else turn % sessions
        boot, host = f"{number % nodes:012x}", f"node{number % nodes}" if number % nodes else samples["ended"]["host"]
        about = {"session": ids[number], "host": host, "machine": f"{boot}-effffffc", "pid": 1000 + number}
        at = now - 4000 - days * 86400 * (1 - turn / turns)
        is_last = nodes > 10 and (turn + 1) * sessions // turns != number
        for step, type_ in enumerate(_TURN + ("ended",) * is_last):
            at += chance.choice([0.01, 0.02]) if days * 86400 / turns < 200 else step * chance.choice([1, 15])
            times = {"time": at, "uptime": round(at - booted, 4)}
            times |= {"journal_time": at} if "journal_time" in samples[type_] else {}
            event = samples[type_] | about | times | {"id": f"{chance.getrandbits(64):016x}"}
            if now - at < 8 * 86400:
                name = f"{names.hour(at)}~{boot}-fe00-1000+{names.hour(at - booted)}+a.{host}{names.EXTENSION}"
                segments[name].append((at, json.dumps(event, separators=(",", ":"))))
    for name, lines in segments.items():
        path = machine.home / ".tailbell/journal/v1" / name
        path.write_text("".join(f"\n{line}\n" for _, line in lines))
        os.utime(path, (lines[-1][0],) * 2)


def forget_summary(machine):
    """Makes the next reader start from the journal's first event."""
    (machine.home / ".tailbell/journal/summary-v1").unlink(missing_ok=True)
