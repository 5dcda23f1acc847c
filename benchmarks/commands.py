"""Catching up, and the commands that a person types."""

import collections
import json
import os
import random
import time
import uuid

from tests.rigs import programs
from tests.rigs.waiting import until

from .bench import medians, pythons, report, wall_ms
from .latency import loopback_services

LARGE_JOURNALS = {
    "200 sessions": {"events": 10_000, "sessions": 200, "nodes": 4, "days": 6},
    "2,000 sessions on 1,000 nodes": {"events": 100_000, "sessions": 2000, "nodes": 1000, "days": 6},
}
_TURN = ("started", "blocked", "answered", "stopped", "interrupted")


def _recorded(machine):
    lines = [
        line for path in machine.home.glob(".tailbell/journal/v1/*") for line in path.read_text().splitlines() if line
    ]
    return {event["type"]: event for event in map(json.loads, lines)}


def fill_journal(machine, events, sessions, nodes, days):
    """Whole turns over the days before the last hour, in the shape that the hook writes, pruned as it prunes."""
    session = machine.session(TERM="xterm-256color", TERM_PROGRAM="tmux").with_process().prompt().ask().answer().stop()
    session.set_status("idle", time.time())
    until(lambda: "interrupted" in _recorded(machine))
    samples = _recorded(session.send("SessionEnd", reason="logout").machine)
    session.agent.kill()
    folder = machine.home / ".tailbell/journal/v1"
    for segment in folder.iterdir():
        segment.unlink()
    chance, segments, now = random.Random(1), collections.defaultdict(list), time.time()
    names = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(sessions)]
    turns, here = events // len(_TURN), samples["started"]["host"]
    for turn in range(turns):
        number = turn * sessions // turns if nodes > 10 else chance.randrange(sessions)
        about = {"session": names[number], "host": f"node{number % nodes}" if number % nodes else here}
        at = now - 4000 - days * 86400 * (1 - turn / turns)
        is_last = nodes > 10 and (turn + 1) * sessions // turns != number
        for step, type_ in enumerate(_TURN + ("ended",) * is_last):
            at += chance.choice([0.01, 0.02]) if days * 86400 / turns < 200 else step * chance.choice([1, 15])
            event = samples[type_] | about | {"type": type_, "time": at, "id": f"{chance.getrandbits(64):016x}"}
            if now - at < 8 * 86400:
                segments[int(at // 3600), about["host"]].append(json.dumps(event, separators=(",", ":")))
    for (hour, host), lines in segments.items():
        path = folder / f"{hour:07d}.{host}.jsonl"
        path.write_text("".join(f"\n{line}\n" for line in lines))
        os.utime(path, (min(now, hour * 3600 + 3600),) * 2)


def catch_up(bench):
    """From the start of the SSH session to the listener's `ready`, with sessions that never end."""

    def measure(name, python, events):
        laptop = bench.machine(f"laptop{name}-{events}")
        host = bench.host_of(laptop, alias := f"host{name}-{events}", python)
        fill_journal(host, events, sessions=200, nodes=4, days=6)
        listener, seconds = laptop.listen(), []
        for times in range(1, 4):
            listener.ready(alias, times, timeout=60)
            host.running("stdin.buffer")[0].kill()
            started = until(lambda times=times: bench.servers[alias].sessions() > times + 1 and time.monotonic())
            listener.ready(alias, times + 1, timeout=60)
            seconds.append(time.monotonic() - started)
        with open(f"/proc/{host.running('stdin.buffer')[0].pid}/status") as status:
            (peak,) = (int(line.split()[1]) / 1000 for line in status if line.startswith("VmHWM"))
        return sorted(seconds)[1], peak

    for name, python in pythons().items():
        (_, small_peak), (seconds, peak) = (measure(name, python, events) for events in (10_000, 100_000))
        measured, met = f"{seconds:.2f} s; {peak:.0f} MB, and {small_peak:.0f} MB for 10,000", peak < 1.2 * small_peak
        report(f"Catch-up over 100,000 events, Python {name}", measured, "2 s, flat memory", met and seconds <= 2)


def _time_commands(figure, machine, commands, limit=None):
    cost = medians(9, **{line: lambda line=line: wall_ms(machine, *line.split()) for line in commands})
    measured = "; ".join(f"`{line}` {ms:.0f}" for line, ms in cost.items()) + " ms"
    report(figure, measured, *((f"{limit} ms", max(cost.values()) <= limit) if limit else ()))


def _fill_history(laptop, listener):
    """Through the listener, up to its limit."""
    for _ in range(26):
        (segment, *_) = sorted(laptop.home.glob(".tailbell/journal/*/*"), reverse=True)
        about = {"type": "blocked", "unattended": True, "session": "batch", "project": "heron", "time": time.time()}
        with segment.open("a") as file:
            file.writelines(json.dumps(about | {"id": uuid.uuid4().hex}) + "\n" for _ in range(200))
        session = laptop.session().ask()
        listener.shown(session=session.id)
        session.answer()


def with_a_month_of_history(bench):
    """A month of 100 turns a day."""
    laptop = bench.installed("laptop")
    host = bench.host_of(laptop)
    for machine in (laptop, host):
        fill_journal(machine, events=15_000, sessions=60, nodes=4, days=30)
    listener = laptop.listen()
    listener.ready("cluster")
    laptop.session().prompt()
    _fill_history(laptop, listener)
    quick = ("status", "history", "mute 1s", "ring hello", "--help")
    _time_commands("Commands, with a month of history", laptop, quick, 150)
    for name, python in pythons().items():
        host.use_python(python)
        _time_commands(f"The same on a host, Python {name}", host, ("status", "mute 1s", "ring hello", "--help"), 150)
    host.use_python(programs.python36())
    others = ("config", "unmute", "run -- true", "dismiss", "doctor", "doctor --test", "connect cluster")
    _time_commands("Other commands", laptop, others)
    laptop.env |= loopback_services(bench)
    _time_commands("Set-up", laptop, ("completion bash", "phone", "register --approve --tools Edit"))
    listener.stop()
    there_and_back = ("uninstall", "install --no-service --no-trial", "uninstall cluster", "install cluster")
    _time_commands("Removal, and a fresh install", laptop, there_and_back)
    seconds = medians(9, listen=lambda: _start_up(laptop))["listen"]
    report("`listen`, from its start to `ready`", f"{seconds * 1000:.0f} ms")


def _start_up(laptop):
    started = time.monotonic()
    listener = laptop.listen()
    seconds = time.monotonic() - started
    listener.stop()
    return seconds


def with_large_inputs(bench):
    for size in LARGE_JOURNALS.values():
        laptop = bench.installed(f"laptop{size['sessions']}", programs.python36())
        fill_journal(laptop, **size)
        figure = "{sessions:,} sessions on {nodes:,} nodes, {events:,} events".format(**size)
        _time_commands(f"{figure}, no listener", laptop, ("status", "ring hello"))
        laptop.listen()
        until(lambda laptop=laptop: "No listener" not in laptop.run("status").stdout)
        _time_commands("The same with a listener", laptop, ("status", "history"))
