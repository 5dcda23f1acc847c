"""From the start of a hook to the call that a notification daemon or a service gets."""

import json
import os
import pty
import queue
import random
import re
import select
import statistics
import subprocess
import sys
import termios
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.rigs import programs
from tests.rigs.desktop import Desktop
from tests.rigs.sshd import log_in
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

from .bench import hook, medians, report, spawn
from .peers import Agentbell, Baseline


class Stopwatch:
    def __init__(self):
        self.arrivals = queue.SimpleQueue()

    def watch_bus(self, laptop):
        """By the bus's own timestamps of each Notify call."""
        Desktop(laptop)
        laptop.provide(programs.debian("notify-send", "libnotify-bin"))
        command = (programs.debian("dbus-monitor", "dbus"), "--profile", "member=Notify")
        output = laptop.start(*command, stdout=subprocess.PIPE, text=True).stdout
        calls = (float(line.split()[1]) for line in output if re.match(r"mc\t.*\tNotify$", line))
        threading.Thread(target=lambda: list(map(self.arrivals.put, calls)), daemon=True).start()
        return self

    def ms(self, *command):
        time.sleep(random.uniform(0.15, 0.25))  # out of step with any poll
        started, process = spawn(*command)
        process.wait()
        return (self.arrivals.get(timeout=20) - started) * 1000

    def prompt_ms(self, machine):
        session = machine.session()
        delay = self.ms(*hook(session, "PermissionRequest", tool_name="Bash", tool_input={"command": "make clean"}))
        session.answer()
        return delay


def start_listener(laptop, *aliases):
    laptop.start(laptop.tailbell, "listen", stderr=subprocess.DEVNULL)
    until(lambda: laptop.run("status", "--json").stdout.count('"linked"') >= len(aliases))
    time.sleep(2)


def on_one_machine(bench):
    laptop = bench.installed("laptop", sys.executable)
    watch, agentbell, baseline = Stopwatch().watch_bus(laptop), Agentbell(laptop), Baseline(laptop)
    baseline.listen(laptop)
    start_listener(laptop)
    payload = laptop.session().payload("Stop")
    delay = medians(
        30,
        tailbell=lambda: watch.prompt_ms(laptop),
        agentbell=lambda: watch.ms(*agentbell.hook("Stop", payload)),
        baseline=lambda: watch.ms(*baseline.hook("Stop", payload)),
    )
    ours = delay.pop("tailbell")
    others = "; ".join(f"{name} {ms:.0f} ms ({ms / ours:.1f}x)" for name, ms in delay.items())
    figure = "Hook start to the daemon, on one machine"
    report(figure, f"{ours:.0f} ms; {others}", "3x sooner than agentbell", delay["agentbell"] >= 3 * ours)


def over_ssh(bench):
    laptop = bench.machine("laptop")
    watch, host = Stopwatch().watch_bus(laptop), bench.host_of(laptop)
    baseline, payload = Baseline(host), host.session().payload("Stop")
    baseline.listen(laptop, "cluster")
    start_listener(laptop, "cluster")
    samples = [(watch.prompt_ms(host), watch.ms(*baseline.hook("Stop", payload))) for _ in range(100)]
    (median, p99), (peer_median, peer_p99) = (
        (statistics.median(each), statistics.quantiles(each, n=100, method="inclusive")[-1])
        for each in zip(*samples, strict=True)
    )
    measured = f"{median:.0f} and {p99:.0f} ms; baseline {peer_median:.0f} and {peer_p99:.0f} ms"
    report("The same over SSH, median and p99", measured, "100 and 250 ms", median <= 100 and p99 <= 250)


def attaching(bench):
    laptop = bench.machine("laptop")
    bench.host_of(laptop)
    listener, delays = laptop.listen(), []
    for times in range(1, 11):
        listener.ready("cluster", times)
        laptop.execute("ssh", "-F", laptop.ssh_config, "-O", "exit", "cluster")
        time.sleep(random.uniform(1, 1.5))
        log_in(laptop)
        started = time.monotonic()
        listener.ready("cluster", times + 1)
        delays.append(time.monotonic() - started)
    report("From a new SSH master to `ready`, worst of 10", f"{max(delays):.2f} s", "2 s", max(delays) <= 2)


def loopback_services(bench, on_post=lambda: None):
    """The settings for one server that accepts what any channel posts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            on_post()
            self.do_PUT()

        def do_PUT(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            body = b"ok" if "slack" in self.path else json.dumps({"id": "1", "code": 0, "event": "message"}).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_GET = do_PATCH = do_PUT  # noqa: N815

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bench.callback(server.shutdown)
    url = f"http://127.0.0.1:{server.server_port}"
    webhooks = {f"TAILBELL_{name.upper()}_WEBHOOK": f"{url}/{name}" for name in ("slack", "discord", "feishu")}
    return webhooks | {"TAILBELL_NTFY_SERVER": url, "TAILBELL_NTFY_TOPIC": "benchmark"}


def channels(bench):
    machine, watch = bench.installed("host", programs.python36()), Stopwatch()
    machine.env |= loopback_services(bench, lambda: watch.arrivals.put(time.time()))

    def through(name):
        return watch.ms(*hook(machine.session(TAILBELL_CHANNELS=name), "StopFailure"))

    delay = medians(9, **{name: lambda name=name: through(name) for name in ("ntfy", "slack", "discord", "feishu")})
    pane = Terminal(machine, "sleep", "600")
    inside = {
        "TMUX": pane.tmux("display", "-p", "#{socket_path},#{pid},0").strip(),
        "TMUX_PANE": "%0",
        "TERM": "screen",
    }
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    attach = ("tmux", "-S", pane.socket, "attach")
    machine.start(
        *attach,
        env={"TERM": "xterm-256color", "TERM_PROGRAM": "ghostty"},
        stdin=theirs,
        stdout=theirs,
        start_new_session=True,
    )
    time.sleep(1)

    def to_terminal(name):
        project = uuid.uuid4().hex[:8]
        started, _ = spawn(*hook(machine.session(project, TAILBELL_CHANNELS=name, **inside), "StopFailure"))
        seen = b""
        while project.encode() not in seen:
            assert select.select([ours], [], [], 20)[0]
            seen += os.read(ours, 1 << 16)
        return (time.time() - started) * 1000

    delay |= medians(9, **{name: lambda name=name: to_terminal(name) for name in ("terminal", "tmux")})
    report("Hook start to a channel's message", "; ".join(f"{name} {ms:.0f} ms" for name, ms in delay.items()))
