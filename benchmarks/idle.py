"""What sleeping costs."""

import itertools
import subprocess
import time
from typing import NamedTuple

import psutil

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


def _own_seconds(process):
    return time.clock_gettime((~process.pid << 3) | 2)  # the kernel's CPU clock for that process, in nanoseconds


def _childrens_seconds(process):
    times = process.cpu_times()
    return times.children_user + times.children_system


def measure_idling(processes, settle=3, seconds=_SECONDS):
    """A wake-up is a run of samples, 10 ms apart, in which the process has used the processor."""
    time.sleep(settle)
    childrens_before = {name: _childrens_seconds(process) for name, process in processes.items()}
    samples, deadline = {name: [] for name in processes}, time.monotonic() + seconds
    while time.monotonic() < deadline:
        for name, process in processes.items():
            samples[name].append(_own_seconds(process))
        time.sleep(0.01)
    found = {}
    for name, process in processes.items():
        own, childrens = samples[name][-1] - samples[name][0], _childrens_seconds(process) - childrens_before[name]
        has_run = (later > earlier for earlier, later in itertools.pairwise(samples[name]))
        wake_ups = sum(is_awake for is_awake, _ in itertools.groupby(has_run))
        percents = (100 * cpu / seconds for cpu in (own + childrens, childrens))
        found[name] = Idling(*percents, wake_ups / seconds, process.memory_info().rss / 1e6)
    return found


def _started_by(machine, action):
    """The worker that the action's hook leaves behind."""
    before = set(machine.running("host.hook"))
    action()
    time.sleep(1)  # the hook itself, which looks the same, may still be running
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
    report("Its wake-ups a second, the pings included", f"{idling.wake_ups:.2f}", "1", idling.wake_ups <= 1)
    report("With one host, an unseen finish and the person present", f"{watching.percent:.2f}% of a core")
