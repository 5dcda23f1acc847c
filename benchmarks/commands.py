"""Catching up, and the commands that a person types."""

import json
import time
import uuid

from tests.rigs import programs
from tests.rigs.waiting import until

from .bench import medians, pythons, report, wall_ms
from .journals import A_MONTH, LARGE_JOURNALS, fill_journal, forget_summary
from .latency import attached_pane, loopback_services, start_listener


def _catch_up_ms(listener, host, server):
    """Kills the follower, and times the next from the start of its SSH session to the listener's `ready`."""
    times, sessions = len(listener.matching(action="ready", source=host.root.name)), server.sessions()
    host.running("stdin.buffer")[0].kill()
    started = until(lambda: server.sessions() > sessions and time.monotonic())
    listener.ready(host.root.name, times + 1, timeout=60)
    return (time.monotonic() - started) * 1000


def _peak_megabytes(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) / 1000 for line in status if line.startswith("VmHWM"))


def catch_up(bench):
    """On hosts with Python 3.6 and 200 open sessions. A first read has no summary of the journal to start from."""
    laptop = bench.machine("laptop")
    hosts = {size: bench.host_of(laptop, size) for size in ("small", "large")}
    for host, events in zip(hosts.values(), (5_000, 100_000), strict=True):
        fill_journal(host, events, sessions=200, nodes=4, days=4)

    def compare(figure, cost, has_target=True):
        ratio = cost["large"] / cost["small"]
        measured = f"{cost['large']:.0f} ms after 100,000 events, {cost['small']:.0f} ms after 5,000 ({ratio:.2f}x)"
        report(figure, measured, *(("1.5x", ratio <= 1.5) if has_target else ()))

    compare("The first `status`", {size: wall_ms(host, "status") for size, host in hosts.items()}, has_target=False)
    statuses = {size: lambda host=host: wall_ms(host, "status") for size, host in hosts.items()}
    compare("`status` with no listener", medians(7, **statuses))

    forget_summary(hosts["large"])
    listener = laptop.listen()
    for size in hosts:
        listener.ready(size, timeout=60)
    peak = _peak_megabytes(hosts["large"].running("stdin.buffer")[0])
    catch_ups = {size: lambda size=size: _catch_up_ms(listener, hosts[size], bench.servers[size]) for size in hosts}
    compare("Catch-up", medians(3, **catch_ups))
    later_peak = _peak_megabytes(hosts["large"].running("stdin.buffer")[0])
    report("The follower's memory after 100,000 events", f"{later_peak:.0f} MB; {peak:.0f} MB after a first read")


def for_status_bars_and_keys(bench):
    """With a month of history, and a prompt that waits in a tmux pane of the host's."""
    laptop = bench.installed("laptop")
    host = bench.host_of(laptop)
    fill_journal(host, **A_MONTH)
    host.session(**attached_pane(host)[0]).ask()
    start_listener(laptop, "cluster")
    _time_commands("On the desk", laptop, ("go", "status --line"), 100)
    _time_commands("On a host with Python 3.6", host, ("go", "status --line"), 100)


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
    laptop = bench.installed("laptop")
    host = bench.host_of(laptop)
    for machine in (laptop, host):
        fill_journal(machine, **A_MONTH)
    listener = laptop.listen()
    listener.ready("cluster")
    laptop.session().prompt()
    _fill_history(laptop, listener)
    quick = ("status", "history", "mute 1s", "ring hello", "--help")
    _time_commands("Commands, with a month of history", laptop, quick, 150)
    for name, python in pythons().items():
        host.use_python(python)
        _time_commands(f"The same on a host, Python {name}", host, quick, 150)
    host.use_python(programs.python36())
    others = ("config", "unmute", "run -- true", "dismiss", "doctor", "doctor --test", "connect cluster")
    _time_commands("Other commands", laptop, others)
    for_bars = ("status --json", "status --format waybar", "status --format swiftbar")
    _time_commands("Other forms of `status`", laptop, for_bars)
    edits = ("config set REMIND 5m", "config unset REMIND", "config set REMIND 5m --host cluster")
    _time_commands("Settings", laptop, (*edits, "register --answer", "register --no-answer"))
    job = laptop.start("sleep", "600")
    watching = medians(9, watch=lambda: wall_ms(laptop, "watch", "--pid", str(job.pid)))["watch"]
    report("`watch --pid`", f"{watching:.0f} ms")
    laptop.env |= loopback_services(bench)
    _time_commands("Set-up", laptop, ("completion bash", "phone", "register --approve --tools Edit"))
    listener.stop()
    there_and_back = ("uninstall", "install --no-service --no-trial", "uninstall cluster", "install cluster --no-trial")
    _time_commands("Removal, and a fresh install", laptop, there_and_back)
    laptop.script("enter", f'#!/bin/sh\nexec env HOME={bench.machine("box", programs.python36()).home} "$@"\n')
    _time_commands("A host that a command reaches", laptop, ("install box --via enter --no-trial --agent=claude",))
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
