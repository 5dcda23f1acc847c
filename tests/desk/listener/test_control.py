"""The control socket, through the commands and through a subscriber."""

import json
import signal
import socket
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.rigs.cluster.sshd import Sshd
from tests.rigs.waiting import until

SOCKET = ".local/state/tailbell/listener.sock"
SUBSCRIBER = """
import json
from tailbell.desk.listener.control import client
for state in client.subscribe():
    sessions = [[each.link, each.activity.project, each.activity.state] for each in state.sessions]
    print(json.dumps([state.listener, state.quiet, sessions]), flush=True)
"""


class Subscriber:
    def __init__(self, machine):
        self.states = []
        process = machine.start(sys.executable, "-c", SUBSCRIBER, stdout=subprocess.PIPE)
        threading.Thread(target=self._read, args=[process], daemon=True).start()

    def _read(self, process):
        with process.stdout as lines:
            self.states.extend(map(json.loads, lines))

    def sees(self, *state):
        until(lambda: self.states[-1:] == [list(state)], 20, lambda: self.states)


def say(machine, line):
    with closing(socket.socket(socket.AF_UNIX)) as connection:
        connection.settimeout(20)
        connection.connect(str(machine.home / SOCKET))
        connection.sendall(line + b"\n")
        return json.loads(connection.recv(4096))


@pytest.mark.system
def test_a_subscriber_sees_each_change_and_outlives_the_listener(installed):
    subscriber = Subscriber(installed)
    subscriber.sees("absent", "", [])
    listener = installed.listen()
    session = installed.session().prompt().ask()
    subscriber.sees("running", "", [["local", "heron", "waiting"]])
    installed.run("mute")
    session.answer()
    subscriber.sees("running", "muted", [["local", "heron", "working"]])
    listener.stop(kill=True)
    subscriber.sees("absent", "", [])
    installed.listen()
    subscriber.sees("running", "muted", [["local", "heron", "working"]])


@pytest.mark.system
def test_a_link_held_in_the_foreground_is_seen_and_dismissed_with_the_rest(scratch, installed, host_side):
    Sshd(scratch / "sshd", host_side).introduce(installed, shares=False)
    listener, subscriber = installed.listen("cluster"), Subscriber(installed)
    installed.session("wren").ask()
    host_side.session().ask()
    with (installed.root / "out").open("w") as out:
        installed.start(installed.tailbell, "connect", "--foreground", "cluster", stdout=out, stderr=out)
    subscriber.sees("running", "", [["local", "wren", "waiting"], ["cluster", "heron", "waiting"]])
    assert installed.run("dismiss").stdout == "Withdrew 2 banners.\n"
    listener.withdrawn(listener.shown(project="wren"))
    assert "withdrawn: heron" in (installed.root / "out").read_text()
    listener.stop()
    subscriber.sees("absent", "", [["cluster", "heron", "waiting"]])


def test_only_its_user_can_open_it_and_it_outlives_nonsense(laptop):
    listener = laptop.listen()
    assert stat.S_IMODE((laptop.home / SOCKET).stat().st_mode) == 0o600
    for line in (b"\xff", b"{}", b'{"version": 2, "request": "Dismiss", "fields": {}}'):
        assert "another version" in say(laptop, line)["error"]
    assert laptop.run("dismiss").stdout == "Withdrew 0 banners.\n"
    listener.stop()
    assert not (laptop.home / SOCKET).exists()


def test_a_state_folder_may_be_too_deep_for_a_sockets_address(installed):
    installed.env["XDG_STATE_HOME"] = str(installed.home / ("深" * 60) / ("x" * 200))
    listener = installed.listen()
    installed.session().ask()
    show = listener.shown()
    assert installed.run("dismiss").stdout == "Withdrew 1 banner.\n"
    listener.withdrawn(show)


@pytest.mark.system
def test_a_listener_that_is_blocked_is_never_all_is_well(installed):
    listener = installed.listen()
    installed.session().ask()
    show = listener.shown()
    listener.process.send_signal(signal.SIGSTOP)
    dismiss = "from tailbell.desk.listener.control import client, messages; client.ask(messages.Dismiss(), seconds=0.1)"
    assert "does not answer" in installed.execute(sys.executable, "-c", dismiss).stderr
    status = installed.start(installed.tailbell, "status", "--line", stdout=subprocess.PIPE)
    checks = json.loads(installed.run("doctor", "--json", status=1).stdout)["checks"]
    ((state, detail),) = [(each["state"], each["detail"]) for each in checks if each["check"] == "listener"]
    assert (state, "does not answer" in detail) == ("broken", True)
    assert status.communicate()[0] == b"1 waiting, 1 unlinked\n"

    listener.process.send_signal(signal.SIGCONT)
    installed.session("wren").ask()
    listener.shown(project="wren")
    assert not listener.matching(action="withdraw", id=show["id"]), "a request that was given up was carried out"


def test_status_imports_nothing_slow(laptop):
    laptop.listen()
    imports = laptop.run("status", "--line", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tailbell.desk.listener.control.client" in names
    assert not names & {"sqlite3", "logging", "asyncio", "multiprocessing", "dataclasses"}
