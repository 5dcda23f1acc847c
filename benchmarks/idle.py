"""What sleeping costs."""

import subprocess
import time
from pathlib import Path

import psutil

from tests.rigs import programs
from tests.rigs.desktop import Desktop
from tests.rigs.waiting import until

from .bench import report
from .commands import fill_journal
from .latency import loopback_services

_SECONDS = 40


def _cpu_seconds(process):
    """By the scheduler's count, which is finer than clock ticks, and with the children that have ended."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    times = process.cpu_times()
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9 + times.children_user + times.children_system


def _report(processes, percent):
    """`processes`: for each name, the process and its limit in MB."""
    time.sleep(3)
    before = {name: _cpu_seconds(process) for name, (process, _) in processes.items()}
    time.sleep(_SECONDS)
    for name, (process, limit) in processes.items():
        cpu, megabytes = (_cpu_seconds(process) - before[name]) / _SECONDS * 100, process.memory_info().rss / 1e6
        measured, target = f"{cpu:.2f}% of a core, {megabytes:.0f} MB", f"{percent}%, {limit} MB"
        report(name, measured, target, cpu <= percent and megabytes <= limit)


def _started_by(machine, action):
    before = set(machine.running("host.hook"))
    action()
    (process,) = until(lambda: set(machine.running("host.hook")) - before)
    return process


def beside_the_agent(bench):
    laptop = bench.machine("laptop")
    new, used = bench.host_of(laptop, "new"), bench.host_of(laptop, "used")
    fill_journal(used, events=20_000, sessions=2000, nodes=1000, days=30)
    listener = laptop.listen()
    for alias in ("new", "used"):
        listener.ready(alias)
    plain, pushing = new.session(), new.session(TAILBELL_CHANNELS="ntfy", **loopback_services(bench))
    for session in (plain, pushing):
        session.with_process().set_status("waiting", time.time())
    watcher = _started_by(new, plain.prompt)
    pushing.prompt()
    processes = {
        "Idle follower": (new.running("stdin.buffer")[0], 15),
        "The same after 1,000 nodes and a month": (used.running("stdin.buffer")[0], 15),
        "Watcher": (watcher, 15),
        "Waiting courier": (_started_by(new, plain.ask), 15),
        "The same with an HTTP channel": (_started_by(new, pushing.ask), 25),
    }
    _report(processes, 0.2)


def listener(bench):
    laptop = bench.installed("laptop")
    Desktop(laptop)
    laptop.provide(programs.debian("xprintidle"))
    hosts = [bench.host_of(laptop, f"host{number}") for number in range(5)]
    process = laptop.start(laptop.tailbell, "listen", stderr=subprocess.DEVNULL)
    until(lambda: laptop.run("status", "--json").stdout.count('"linked"') == 5)
    for host in hosts:
        host.session().ask().answer().fail()
    _report({"Idle listener with five hosts": (psutil.Process(process.pid), 60)}, 0.3)
