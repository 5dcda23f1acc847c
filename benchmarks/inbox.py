"""The inbox, as a terminal sees it."""

import json
import os
import pty
import random
import select
import termios
import threading
import time
import uuid

import psutil

from tailbell.desk.inbox.key_guard import QUIET_SECONDS
from tests.rigs.agents.answering import Asking
from tests.rigs.waiting import until

from .bench import hook, medians, report, spawn
from .idle import measure_idling
from .journals import fill_journal
from .latency import start_listener

_READING_SECONDS = QUIET_SECONDS + 0.2  # an earlier key would not count


class _Inbox:
    """`tailbell inbox` on a terminal of its own, whose output is kept with the time of each piece."""

    def __init__(self, laptop):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self._pieces, self.started = [], time.time()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
        self.process = laptop.start(laptop.tailbell, "inbox", env={"TERM": "xterm-256color"}, **streams)
        os.close(theirs)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with open(self._ours, "rb", buffering=0) as terminal:
            try:
                while data := terminal.read(1 << 16):
                    self._pieces.append((time.time(), data))
            except OSError:  # the inbox has ended
                return

    def drew(self, text):
        """When the text was first drawn."""
        return until(lambda: next((at for at, data in list(self._pieces) if text.encode() in data), None))

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()


def _first_screen_ms(laptop):
    inbox = _Inbox(laptop)
    drawn_at = inbox.drew("heron")
    inbox.close()
    return (drawn_at - inbox.started) * 1000


def _change_ms(inbox, host):
    time.sleep(random.uniform(0.3, 0.4))
    session = host.session(project := uuid.uuid4().hex[:8], TERM="xterm-256color")
    started, process = spawn(*hook(session, "PermissionRequest", tool_name="Bash", tool_input={"command": "make"}))
    process.wait()
    delay = inbox.drew(project) - started
    session.answer().send("SessionEnd", reason="logout")
    return delay * 1000


def _decision_ms(inbox, host):
    asking = Asking(host, tool_input={"command": (command := uuid.uuid4().hex[:8])})
    inbox.drew(command)
    time.sleep(_READING_SECONDS)
    pressed = time.time()
    inbox.press("a")
    assert select.select([asking.hook.stdout], [], [], 20)[0]
    delay = time.time() - pressed
    assert asking.decision() == "allow"
    asking.session.send("PostToolUse", **asking.call).send("SessionEnd", reason="logout")
    return delay * 1000


def with_200_sessions(bench):
    """They are on a host with Python 3.6, behind SSH."""
    laptop = bench.machine("laptop")
    host = bench.host_of(laptop)
    fill_journal(host, events=10_000, sessions=200, nodes=4, days=6)
    start_listener(laptop, "cluster")
    assert len(json.loads(laptop.run("status", "--json").stdout)["sessions"]) == 200
    first = medians(5, first=lambda: _first_screen_ms(laptop))["first"]
    report("The inbox with 200 sessions: first screen", f"{first:.0f} ms", "600 ms", first <= 600)

    inbox = _Inbox(laptop)
    inbox.drew("heron")
    idling = measure_idling({"inbox": psutil.Process(inbox.process.pid)}, settle=2, seconds=10)["inbox"]
    report(
        "The same, idle", f"{idling.percent:.2f}% of a core, {idling.megabytes:.0f} MB", "0.5%", idling.percent <= 0.5
    )
    change = medians(9, change=lambda: _change_ms(inbox, host))["change"]
    report("The same, from a hook's start to its row", f"{change:.0f} ms", "100 ms", change <= 100)

    laptop.run("register", "--answer", "cluster")
    key = medians(5, key=lambda: _decision_ms(inbox, host))["key"]
    measured = f"{key:.0f} ms, and {key - 1000 * QUIET_SECONDS:.0f} ms without the wait for a second key"
    report("From a key in the inbox to the hook's decision", measured, "100 ms", key <= 100)
