"""A seeded soak: many sessions on several nodes, while everything around them fails.

SOAK_EVENTS sets its length, and SOAK_SEED its course.
"""

import collections
import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import time

import psutil
import pytest

from tests.rigs import programs
from tests.rigs.cluster.sshd import log_in
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
EVENTS, SEED = int(os.environ.get("SOAK_EVENTS", "420")), int(os.environ.get("SOAK_SEED", "1"))
SESSIONS, NODES, EVENTS_PER_FAULT = 50, 4, 15
# Root has no limit on processes. The user may read everything, since Python 3.6 lies wherever this clone does.
USER, MAY_READ = "54371", "+dac_read_search"
AS_USER = (f"--reuid={USER}", f"--inh-caps={MAY_READ}", f"--ambient-caps={MAY_READ}")
# For the laptop, since libfaketime breaks `time.sleep` from Python 3.11 on.
SHIFTED_TIME = "import pathlib, time\ntime.time = lambda real=time.time: real() + int(pathlib.Path({!r}).read_text())"


class Clock:
    """The wall clock of a machine's Pythons, as an offset that a file holds."""

    def __init__(self, machine):
        self.file = machine.root / "clock"
        self.set(0)

    def set(self, offset):
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{offset:+d}")
        draft.replace(self.file)


class Soak:
    def __init__(self, laptop, host, faked_clock):
        self.laptop, self.host, self.random = laptop, host, random.Random(SEED)
        self.desktop, self.master = Desktop(laptop), log_in(laptop)
        laptop.run("install", "cluster", "--agent=claude")
        self.host_clock, self.laptop_clock = Clock(host), Clock(laptop)
        faked = faked_clock | {"FAKETIME_TIMESTAMP_FILE": self.host_clock.file, "FAKETIME_NO_CACHE": 1}
        host.use_python(programs.python36(), faked)
        (laptop.root / "sitecustomize.py").write_text(SHIFTED_TIME.format(str(self.laptop_clock.file)))
        laptop.env["PYTHONPATH"] = str(laptop.root)  # commands too, or the listener finds their requests expired
        host.provide(programs.debian("hostname"))
        host.root.parent.chmod(0o755)
        subprocess.run(["chown", "-R", USER, host.home], check=True)
        self.limit = ()
        self.sessions = [host.session() for _ in range(SESSIONS)]
        self.standing = {}  # by session: the kind of its notice, and the project that tells it from all others
        self.sent = self.listener_kills = self.renamings = 0
        self.faults, self.full_hour = [], round(time.time() / 3600) * 3600
        self.start_listener()

    def start_listener(self):
        self.listener = self.laptop.start(self.laptop.tailbell, "listen", stderr=subprocess.DEVNULL)
        until(lambda: self.laptop.run("status", "--json").stdout.count('"linked"') and self.followers())

    def followers(self):
        return self.host.running("stdin.buffer")

    def send(self, session, event, **fields):
        """From the session's own node."""
        self.sent += 1
        session.cwd = f"/proj/p{self.sent}"
        node = f"node{self.sessions.index(session) % NODES}-{self.renamings}"
        on_node = (programs.debian("unshare"), "-u", "sh", "-c", f'hostname {node}; exec "$@"', "sh")
        payload = json.dumps(session.payload(event, tool_name="Bash", **fields))
        command = (*on_node, programs.debian("setpriv", "util-linux"), *AS_USER, *self.limit, "sh", "-c")
        done = self.host.execute(*command, session.command(event), input=payload, env=session.env)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")

    def work(self, count=EVENTS_PER_FAULT):
        for session in self.random.choices(self.sessions, k=count):
            kind, _ = self.standing.pop(session, (None, None))
            if kind:
                self.send(session, "PostToolUse" if kind == "permission" else "UserPromptSubmit")
            elif (chance := self.random.random()) < 0.45:
                self.send(session, "PermissionRequest" if chance < 0.35 else "StopFailure")
                self.standing[session] = ("permission" if chance < 0.35 else "error", f"p{self.sent}")
            else:
                self.send(session, "UserPromptSubmit")

    def check_nothing_is_lost(self):
        def untold():
            history = json.loads(self.laptop.run("history", "--json", "-n", "5000").stdout)
            told = {entry["project"] for entry in history if entry["outcome"] == "summarised"}
            told |= {title.partition(":")[0] for title in self.desktop.titles()}
            return [project for _, project in self.standing.values() if project not in told]

        def state():
            log = (self.laptop.home / ".local/state/tailbell/listener.log").read_text()[-2000:]
            lost, history = untold(), self.laptop.run("history", "-n", "5000").stdout.splitlines()
            about = [line for line in history if any(f" {project}:" in line for project in lost)]
            return "\n".join([f"{lost} after", *self.faults[-20:], *about, *self.host.faults()[-5:], log])

        until(lambda: not untold(), timeout=60, what=state)

    def left_standing(self):
        count = self.desktop.displayed()
        self.desktop.control("close-all")
        titles = [banner["summary"] for banner in self.desktop.closed()[:count]]
        history = self.laptop.run("history", "-n", "5000").stdout.splitlines()
        about = [line for line in history if any(title in line for title in titles)]
        return "\n".join([f"{titles} after", *self.faults[-20:], *about])

    def cut_link(self):
        self.master.kill()
        self.work()
        self.master = log_in(self.laptop)

    def freeze_link(self):
        self.master.send_signal(signal.SIGSTOP)
        self.work()
        self.master.send_signal(signal.SIGCONT)

    def kill_listener(self):
        self.listener_kills += 1
        self.listener.kill()
        self.listener.wait()
        self.work()
        self.desktop.close_latest()  # if it was in flight, its handle has died with the listener
        self.start_listener()

    def kill_follower(self):
        self.kill(self.followers())

    def kill_couriers(self):
        self.kill(self.host.running("host.hook"))

    def kill(self, processes, number=signal.SIGKILL):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def restart_daemon(self):
        self.desktop.daemon.kill()
        self.desktop.daemon.wait()
        self.work()
        self.desktop.start_daemon()

    def jump_hosts_clock(self):
        """To either side of the nearest full hour, where the journal starts new files."""
        self.host_clock.set(round(self.full_hour - time.time()) + self.random.randint(-600, 600))

    def jump_laptops_clock(self):
        self.laptop_clock.set(self.random.randint(-600, 600))

    def fill_disks(self):
        """What an agent says while its disk is full is lost, so a session of no account says it."""
        fillers = [self.laptop.home / "filler", self.host.home / "filler"]
        fill(fillers[0])
        self.work()
        fill(fillers[1])
        for _ in range(15):
            self.host.session().prompt()
        for filler in fillers:
            filler.unlink()

    def rename_nodes(self):
        self.renamings += 1

    def take_home_away(self):
        """As an automounter does. No hook can run meanwhile, but workers and followers do."""
        for machine in (self.host, self.laptop):
            away = (machine.home / ".tailbell").rename(machine.home / "away")
            time.sleep(0.7)  # the outage itself
            away.rename(machine.home / ".tailbell")

    def stall_home(self):
        """All that use the host's home stop, as they do when its file server does. Hooks are let through."""
        stalled = self.host.running("python")
        self.kill(stalled, signal.SIGSTOP)
        self.work()
        self.kill(stalled, signal.SIGCONT)

    def lock_history(self):
        database = self.laptop.home / ".local/state/tailbell/history.sqlite"
        with contextlib.closing(sqlite3.connect(database, timeout=20, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            self.work()

    def hit_process_limit(self):
        """Hooks can start no process and no thread. They run the system's Python, as `install` chooses."""
        chosen = self.host.home / ".tailbell/python"
        faked = chosen.read_text()
        chosen.write_text(programs.debian("python3") + "\n")
        self.limit = (programs.debian("prlimit", "util-linux"), "--nproc=1")
        self.work()
        self.limit = ()
        chosen.write_text(faked)

    FAULTS = (
        rename_nodes,
        take_home_away,
        stall_home,
        lock_history,
        hit_process_limit,
        cut_link,
        freeze_link,
        kill_listener,
        kill_follower,
        kill_couriers,
        restart_daemon,
        jump_hosts_clock,
        jump_laptops_clock,
        fill_disks,
    )


def fill(path):
    with contextlib.suppress(OSError), path.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))


@pytest.fixture
def small_disks(laptop, host):
    if os.geteuid():
        programs.missing("root, to mount small disks")
    for machine in (laptop, host):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "none", machine.home], check=True)
    host.use_python(programs.python36())
    yield
    for machine in (laptop, host):
        subprocess.run(["umount", "--lazy", machine.home], check=True)


def test_nothing_is_lost_repeated_stale_or_leaked(laptop, host, cluster, small_disks, faked_clock):
    soak = Soak(laptop, host, faked_clock)
    while soak.sent < EVENTS:
        for fault in soak.random.sample(Soak.FAULTS, len(Soak.FAULTS)):
            soak.work()
            soak.faults.append(f"{fault.__name__} at p{soak.sent}")
            fault(soak)
        soak.check_nothing_is_lost()

    def footprint():
        soak.cut_link()
        soak.check_nothing_is_lost()
        until(lambda: len(soak.followers()) == 1)
        listener = psutil.Process(soak.listener.pid)
        return listener.num_fds(), listener.num_threads(), len(listener.children()), listener.memory_info().rss >> 20

    before, *_, after = (footprint() for _ in range(3 + EVENTS // 500))
    assert all(late <= early + slack for early, late, slack in zip(before, after, (3, 1, 1, 4), strict=True))

    for session in soak.sessions:
        soak.send(session, "UserPromptSubmit")
        soak.send(session, "SessionEnd")
    titles = collections.Counter(title for title in soak.desktop.titles() if title.startswith("p"))
    repeats = sum(titles.values()) - len(titles)
    assert repeats <= soak.listener_kills
    until(lambda: soak.desktop.displayed() == 0, what=soak.left_standing)
    soak.listener.terminate()
    until(lambda: not host.running("python"), what=lambda: host.running("python"))
    assert list(host.home.glob(".tailbell/wa*/*")) == []
    print(f"{soak.sent} events, {len(titles)} banners, {repeats} repeats, {soak.listener_kills} listeners killed")
