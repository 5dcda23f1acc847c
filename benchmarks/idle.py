"""What sleeping costs."""

import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tailbell.core import wire
from tests.rigs import programs
from tests.rigs.agents.answering import Asking
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

from .bench import report
from .journals import fill_journal
from .latency import loopback_services

_SECONDS = 100  # the kernel counts ended children's CPU in steps of 10 ms
_HOSTS = 5


class Idling(NamedTuple):
    percent: float  # of a core, with the programs that it starts
    childrens_percent: float
    wake_ups: float  # a second
    megabytes: float


def _counts(process):
    """Its CPU seconds, those of its children that have ended, and how often its threads have gone to sleep."""
    own = time.clock_gettime((~process.pid << 3) | 2)  # the kernel's clock for that process, in nanoseconds
    times = process.cpu_times()
    threads = (each.read_text() for each in Path(f"/proc/{process.pid}/task").glob("*/status"))
    sleeps = sum(int(re.search(r"(?m)^voluntary_ctxt_switches:\s+(\d+)", each)[1]) for each in threads)
    return own, times.children_user + times.children_system, sleeps


def measure_idling(processes, settle=3, seconds=_SECONDS):
    time.sleep(settle)
    before = {name: _counts(process) for name, process in processes.items()}
    time.sleep(seconds)
    found = {}
    for name, process in processes.items():
        own, childrens, sleeps = (
            (new - old) / seconds for new, old in zip(_counts(process), before[name], strict=True)
        )
        found[name] = Idling(100 * (own + childrens), 100 * childrens, sleeps, process.memory_info().rss / 1e6)
    return found


def _started_by(machine, action):
    before = set(machine.running("host.hook"))
    action()
    (process,) = until(lambda: set(machine.running("host.hook")) - before)
    return process


def beside_the_agent(bench):
    laptop = bench.machine("laptop")
    new, used, busy = (bench.host_of(laptop, alias) for alias in ("new", "used", "busy"))
    fill_journal(used, events=20_000, sessions=2000, nodes=1000, days=30)
    laptop.run("register", "--answer", "busy")
    listener = laptop.listen()
    for alias in ("new", "used", "busy"):
        listener.ready(alias)
    plain, pushing = busy.session(), busy.session(TAILBELL_CHANNELS="ntfy", **loopback_services(bench))
    for session in (plain, pushing):
        session.with_process().set_status("waiting", time.time())
    watcher = _started_by(busy, plain.prompt)
    pushing.prompt()
    processes = {
        "Idle follower": new.running("stdin.buffer")[0],
        "The same after 1,000 nodes and a month": used.running("stdin.buffer")[0],
        "The same while prompts are open": busy.running("stdin.buffer")[0],
        "Watcher": watcher,
        "Waiting courier": _started_by(busy, lambda: Asking(busy, session=plain)),
        "Waiting hook": until(lambda: busy.running("answers.waiting_hook"))[0],
        "Waiting courier with an HTTP channel": _started_by(busy, lambda: Asking(busy, session=pushing)),
    }
    for name, idling in measure_idling(processes).items():
        report(name, f"{idling.percent:.2f}% of a core, {idling.megabytes:.0f} MB")


def _desk_with_hosts(bench, name, count):
    """Returns its listener's process, and the hosts. Its screen is new, so the person counts as present."""
    laptop = bench.installed(name)
    Desktop(laptop)
    laptop.provide(programs.debian("xprintidle"))
    hosts = [bench.host_of(laptop, f"{name}-{number}") for number in range(count)]
    process = laptop.start(laptop.tailbell, "listen", stderr=subprocess.DEVNULL)
    until(lambda: laptop.run("status", "--json").stdout.count('"linked"') == count)
    return psutil.Process(process.pid), hosts


def listener(bench):
    calm, hosts = _desk_with_hosts(bench, "calm", _HOSTS)
    watchful, (failing,) = _desk_with_hosts(bench, "watchful", 1)
    for host in hosts:
        host.session().prompt().ask().answer()
    failing.session().prompt().fail()
    idling, watching = measure_idling({"calm": calm, "watchful": watchful}).values()
    measured = f"{idling.percent:.3f}% of a core, of which {idling.childrens_percent:.3f}% in programs that it starts"
    report("Idle listener with five hosts", f"{measured}; {idling.megabytes:.0f} MB", "0.05%", idling.percent <= 0.05)
    for_pings = _HOSTS * 2 / wire.PING_SECONDS  # one thread sends each, and another reads its answer
    measured = f"{idling.wake_ups:.1f} a second, and {idling.wake_ups - for_pings:.1f} beside the pings"
    report("Its wake-ups", measured, "1 beside the pings", idling.wake_ups - for_pings <= 1)
    report("With one host, an unseen finish and the person present", f"{watching.percent:.2f}% of a core")
