"""Going to a session, naming it and seeing it, with a real tmux in the layouts that a cluster has."""

import json
import shlex
import shutil
import time

import pytest

from tests.rigs import programs
from tests.rigs.cluster import nodes, sshd
from tests.rigs.desk.inbox import Inbox
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


class Tmux(Terminal):
    """A tmux session called "work", whose socket is on its node's own disk."""

    def __init__(self, machine):
        self.machine, self._env = machine, {"TERM": "xterm-256color", "SHELL": "/bin/sh"}
        machine.provide(programs.debian("tmux"))
        self.socket = getattr(machine, "local", machine.root) / "tmux"
        self.tmux("new-session", "-d", "-s", "work", "cat")

    def window(self, *options, command="cat"):
        """Opens one in the background, and returns the variables that its programs get."""
        printed = self.tmux("new-window", "-dPF", "#{pid} #{pane_id}", *options, command).split()
        return {"TERM": "screen", "TMUX": f"{self.socket},{printed[0]},0", "TMUX_PANE": printed[1]}

    def front(self):
        return int(self.tmux("display", "-p", "-t", "work", "#{window_index}"))

    def attach(self):
        client = Terminal(self.machine, "env", "-u", "TMUX", "tmux", "-S", self.socket, "attach")
        until(lambda: self.tmux("list-clients"))
        return client


def watched(machine, project, variables):
    """A session with a process on its node, and so with a watcher there."""
    pid = machine.execute("sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!").stdout.strip()
    return machine.session(project, CLAUDE_PID=pid, **variables).prompt()


def names(machine):
    return sorted(each["name"] for each in json.loads(machine.run("status", "--json").stdout)["sessions"])


@pytest.fixture
def listener(laptop, host, cluster):
    laptop.configure(min_seconds=0)
    sshd.log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude", "--no-trial")
    listener = laptop.listen()
    listener.ready("cluster")
    return listener


def test_on_a_host_with_no_listener_a_tmux_key_goes_to_the_longest_wait_and_then_to_finishes(host_side):
    host, tmux = host_side, Tmux(host_side)
    host.configure(min_seconds=0)
    host.session(**tmux.window("-n", "#[bold] $(sweep)")).prompt().stop()
    sessions = [host.session(**tmux.window()).prompt() for _ in range(2)]
    for session in reversed(sessions):
        session.ask()
    assert names(host) == ["#[bold] $(sweep)", "heron #2", "heron #3"]
    said = host.run("go", "heron", "#2").stdout
    assert shlex.split(said.partition("run: ")[2]) == ["tmux", "-S", str(tmux.socket), "attach", "-t", "%2"]
    assert tmux.front() == 2

    client = tmux.attach()
    tmux.tmux("bind", "g", "run-shell", "-b", f"{host.tailbell} go 2>&1")
    for window, session in ((3, sessions[1]), (2, sessions[0]), (1, None)):
        client.press("C-b", "g")
        until(lambda window=window: tmux.front() == window, what=client.screen)
        if session:
            session.answer()
    assert host.run("status", "--line").stdout == "2 working\n"
    tmux.tmux("kill-window", "-t", "work:3")
    said = host.run("go", sessions[1].id, status=1).stderr
    assert "its tmux pane is gone" in said
    assert "attach" not in said


def test_a_finish_is_seen_once_the_person_switches_to_its_window(laptop, host, listener):
    tmux = Tmux(host)
    client = tmux.attach()
    host.session(**tmux.window("-n", "docs")).prompt().stop()
    host.session("kite", **tmux.window()).prompt().stop()
    banner = listener.shown(name="docs")
    assert banner["title"].startswith("docs: done in ")
    assert " work:1 " in laptop.run("status").stdout
    time.sleep(1)  # tmux tells the time of a key in whole seconds
    client.press("C-b", "1")
    listener.withdrawn(banner)
    assert laptop.run("status", "--line").stdout == host.run("status", "--line").stdout == "1 done\n"


def test_go_reaches_another_login_node_and_srun_inside_its_tmux(laptop, host, listener, scratch):
    login2, compute = nodes.node(host, "login2"), nodes.node(host, "gpu7")
    tmux = Tmux(login2)
    assert not tmux.socket.exists()
    srun = {"SLURM_JOB_ID": "4711", "SLURM_PTY_PORT": "4000", "SLURM_SUBMIT_HOST": "login2"}
    watched(compute, "kite", tmux.window() | srun).ask()
    listener.shown(name="kite")
    assert "gpu7 via login2" in laptop.run("status").stdout

    said = laptop.run("go", status=1).stderr  # nothing of tailbell's runs on login2, and no ssh leads there
    assert "its tmux runs on login2" in said
    assert "on gpu7, in Slurm job 4711" in said
    assert f"run: ssh -t cluster ssh -t login2 tmux -S {tmux.socket} attach -t %1" in said
    assert "ssh -t cluster" in listener.shown(title="The way to kite")["body"]
    assert tmux.front() == 0

    beside = watched(login2, "heron", tmux.window("-n", "paper")).ask()
    listener.shown(name="paper")
    for name, window in (("paper", 2), ("kite", 1)):
        laptop.run("go", name)
        assert tmux.front() == window

    beside.send("SessionEnd", reason="logout")
    tmux.tmux("select-window", "-t", "work:0")
    server = sshd.Sshd(scratch / "login2", login2).introduce(host, "login2", shares=False)
    until(lambda: names(laptop) == ["kite"])
    laptop.run("go")
    assert (tmux.front(), server.sessions()) == (1, 1)
    assert host.faults() == []


def test_a_session_behind_a_daemon_is_found_where_one_pane_fits(installed):
    tmux = Tmux(installed)
    shutil.copy(programs.debian("cat", "coreutils"), installed.bin / "codex")
    for folder in ("kite", "heron", "wren", "wren"):
        (installed.home / folder).mkdir(exist_ok=True)
        tmux.window("-c", str(installed.home / folder), command="exec codex")
    until(lambda: tmux.tmux("list-panes", "-aF", "#{pane_current_command}").count("codex") == 4)
    for folder in ("heron", "wren"):
        payload = {"event": "question", "agent": "codex", "session": folder, "cwd": str(installed.home / folder)}
        installed.run("hook", "generic", input=json.dumps(payload))
    installed.run("go", "heron")
    assert "wren is out of reach" in installed.run("go", "wren", status=1).stderr
    assert tmux.front() == 2


def test_the_inbox_shows_a_lost_link_and_reconnects_it_in_the_foreground(laptop, host, cluster):
    master = sshd.log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude", "--no-trial")
    laptop.listen().ready("cluster")
    host.session().prompt().ask()
    inbox = Inbox(laptop)
    inbox.shows("cluster linked")
    master.kill()
    inbox.shows("cluster is down")
    inbox.lists(("waiting?", "heron"))
    inbox.press("Enter")
    inbox.shows("heron is out of reach: the link is down")
    inbox.shows("r reconnect")
    inbox.press("r")
    inbox.lists(("waiting", "heron"))
    inbox.shows("cluster linked")
    assert cluster.connections() == 2
