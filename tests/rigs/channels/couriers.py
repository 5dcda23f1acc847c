"""Ways to make a notice, to wait for its courier, and to play a linked listener."""

import json
import subprocess
import sys
import threading

import psutil

from tests.rigs.waiting import until


def tell(machine, message="sentinel", project="heron", **options):
    payload = {"event": "info", "agent": "make", "message": message, "cwd": f"/proj/{project}"}
    machine.run("hook", "generic", input=json.dumps(payload), **options)


def ours(machine):
    """Couriers, watchers and hooks."""
    found = []
    for process in machine.processes():
        try:
            if any(word == "hook" or "import main" in word or "_take_over" in word for word in process.cmdline()):
                found.append(process)
        except psutil.Error:
            continue
    return found


def all_done(machine):
    """Waits until nothing is left that could still send."""
    until(lambda: not ours(machine), 60, lambda: [each.cmdline() for each in ours(machine)])


class Link:
    """A real follower on `machine`, with the test as its listener."""

    def __init__(self, machine, **desk):
        serve = "from tailbell.host import follower; follower.serve()"
        self.process = machine.start(
            sys.executable, "-c", serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._lock, self._gone = threading.Lock(), threading.Event()
        self.report(**desk)
        threading.Thread(target=self._ping, daemon=True).start()

    def report(self, **desk):
        with self._lock:
            self._desk = desk
            self._say()

    def drop(self, kill=False):
        with self._lock:
            self._gone.set()
            self.process.kill() if kill else self.process.stdin.close()
        self.process.wait()

    def _say(self):
        self.process.stdin.write(json.dumps({"desk": self._desk}).encode() + b"\n")
        assert any(b"pong" in line for line in self.process.stdout)

    def _ping(self):
        while not self._gone.wait(5):
            with self._lock:
                if self.process.poll() is not None or self._gone.is_set():
                    return
                self._say()


def waiting(machine):
    """The notices in the outbox."""
    return list(machine.home.glob(".tailbell/outbox/v1/*/*.waiting"))


def claims(machine, state):
    """The outbox's folders for messages on their way, which are "unsent" or "written"."""
    return list(machine.home.glob(f".tailbell/outbox/v1/*/*.{state}"))


def titles(slack):
    return [message.partition("\n")[0] for message in slack.messages]
