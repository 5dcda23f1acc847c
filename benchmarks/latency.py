"""From the start of a hook to the call that a notification daemon or a service gets."""

import json
import os
import pty
import queue
import random
import re
import select
import subprocess
import termios
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tailbell.channels import THIRD_PARTIES
from tailbell.core.settings import CHANNELS
from tests.rigs import programs
from tests.rigs.cluster.sshd import log_in
from tests.rigs.desk.desktop import Desktop
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

from .bench import hook, medians, report, spawn
from .peers import Agentbell, Baseline

_SYSTEM_PYTHON = "/usr/bin/python3"  # which `install` picks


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
        while not self.arrivals.empty():
            self.arrivals.get()
        started, process = spawn(*command)
        process.wait()
        return (self.arrivals.get(timeout=20) - started) * 1000

    def prompt_ms(self, machine):
        session = machine.session(TERM="xterm-256color")
        delay = self.ms(*hook(session, "PermissionRequest", tool_name="Bash", tool_input={"command": "make clean"}))
        session.answer()
        return delay


def start_listener(laptop, *aliases):
    laptop.start(laptop.tailbell, "listen", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    until(lambda: laptop.run("status", "--json").stdout.count('"linked"') >= len(aliases))
    time.sleep(2)


def to_a_banner(bench):
    """On one machine, and over SSH from a host with the same Python and one with 3.6, all in turn."""
    laptop = bench.installed("laptop", _SYSTEM_PYTHON)
    host, old_host = bench.host_of(laptop, "cluster", _SYSTEM_PYTHON), bench.host_of(laptop, "old")
    watch, agentbell = Stopwatch().watch_bus(laptop), Agentbell(laptop)
    baseline, remote_baseline = Baseline(laptop), Baseline(host)
    baseline.listen(laptop)
    remote_baseline.listen(laptop, "cluster")
    start_listener(laptop, "cluster", "old")
    first = bench.with_first_release()
    firsts_watch = Stopwatch().watch_bus(first)
    start_listener(first)
    payload = laptop.session().payload("Stop")
    ms = medians(
        25,
        local=lambda: watch.prompt_ms(laptop),
        first=lambda: firsts_watch.prompt_ms(first),
        agentbell=lambda: watch.ms(*agentbell.hook("Stop", payload)),
        baseline=lambda: watch.ms(*baseline.hook("Stop", payload)),
        remote=lambda: watch.prompt_ms(host),
        remote_baseline=lambda: watch.ms(*remote_baseline.hook("Stop", payload)),
        old=lambda: watch.prompt_ms(old_host),
    )
    local = ms["local"]
    others = "; ".join(f"{name} {ms[name]:.0f} ms ({ms[name] / local:.1f}x)" for name in ("agentbell", "baseline"))
    measured = f"{local:.1f} ms; {others}; 0.1.0 {ms['first']:.1f} ms"
    report("Hook to banner on one machine", measured, "No later than 0.1.0", local <= ms["first"])
    for figure, remote in (("The same over SSH", ms["remote"]), ("The same from Python 3.6", ms["old"])):
        lead, lag = ms["remote_baseline"] / remote, remote / local
        measured = f"{remote:.1f} ms, {lag:.2f}x local; baseline {ms['remote_baseline']:.0f} ms ({lead:.1f}x)"
        report(figure, measured, "3x sooner than the baseline; 1.5x local", lead >= 3 and lag <= 1.5)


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
            accepted = {"id": "1", "code": 0, "event": "message", "ok": True}
            accepted["result"] = {"message_id": 1, "chat": {"id": 1}}
            body = b"ok" if "slack" in self.path else json.dumps(accepted).encode()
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
    telegram = {"SERVER": url, "TOKEN": f"123456:{'a' * 35}", "CHAT": "1"}
    webhooks |= {f"TAILBELL_TELEGRAM_{name}": value for name, value in telegram.items()}
    return webhooks | {"TAILBELL_NTFY_SERVER": url, "TAILBELL_NTFY_TOPIC": "benchmark"}


def attached_pane(machine):
    """The variables of a tmux pane, and the far end of the terminal that shows it."""
    pane = Terminal(machine, "sleep", "600")
    server = pane.tmux("display", "-p", "#{socket_path},#{pid},0").strip()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    terminal = {"TERM": "xterm-256color", "TERM_PROGRAM": "ghostty"}
    streams = {"stdin": theirs, "stdout": theirs, "start_new_session": True}
    machine.start("tmux", "-S", pane.socket, "attach", env=terminal, **streams)
    until(lambda: pane.tmux("list-clients"))
    return {"TMUX": server, "TMUX_PANE": "%0", "TERM": "screen"}, ours


def through_the_listener(bench):
    """From a hook on a host to the laptop's own channels."""
    watch = Stopwatch()
    services = loopback_services(bench, lambda: watch.arrivals.put(time.time()))
    ways = {
        "relayed ntfy": services | {"TAILBELL_CHANNELS": "ntfy", "TAILBELL_RELAY": "1"},
        "apprise": {"TAILBELL_APPRISE_URLS": services["TAILBELL_NTFY_SERVER"].replace("http", "json", 1)},
    }
    delay = {}
    for number, (name, settings) in enumerate(ways.items()):
        laptop = bench.machine(f"laptop{number}")
        host = bench.host_of(laptop, f"host{number}")
        laptop.listen(env=settings).ready(f"host{number}")
        delay |= medians(7, **{name: lambda host=host: prompt_to_service_ms(watch, host)})
    report("Hook start to a message that the listener sends", "; ".join(f"{n} {ms:.0f} ms" for n, ms in delay.items()))


def prompt_to_service_ms(watch, machine, **env):
    """The prompt is left open, since its withdrawal would be another request. Finishes would be held as a burst."""
    return watch.ms(*hook(machine.session(**env), "PermissionRequest", tool_name="Bash", tool_input={"command": "ls"}))


def channels(bench):
    machine, watch = bench.installed("host", programs.python36()), Stopwatch()
    machine.env |= loopback_services(bench, lambda: watch.arrivals.put(time.time()))

    def through(name):
        return prompt_to_service_ms(watch, machine, TAILBELL_CHANNELS=name)

    delay = medians(5, **{name: lambda name=name: through(name) for name in THIRD_PARTIES if name in CHANNELS})
    inside, ours = attached_pane(machine)

    def to_terminal(name):
        project = uuid.uuid4().hex[:8]
        started, _ = spawn(*hook(machine.session(project, TAILBELL_CHANNELS=name, **inside), "PermissionRequest"))
        seen = b""
        while project.encode() not in seen:
            assert select.select([ours], [], [], 20)[0]
            seen += os.read(ours, 1 << 16)
        return (time.time() - started) * 1000

    delay |= medians(9, **{name: lambda name=name: to_terminal(name) for name in ("terminal", "tmux")})
    report("Hook start to a channel's message", "; ".join(f"{name} {ms:.0f} ms" for name, ms in delay.items()))
