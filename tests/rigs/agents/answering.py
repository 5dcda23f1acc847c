"""Claude Code's part and the listener's, for tests of answering."""

import contextlib
import json
import os
import queue
import subprocess
import threading
import time
from pathlib import Path

from tailbell.core import offers, wire
from tailbell.core.notices import DeskState, Snapshot
from tailbell.desk.remote.link import FOLLOWER_SOURCE
from tests.rigs.desk.inbox import Inbox
from tests.rigs.waiting import SLOWDOWN, until


def permission_commands(machine):
    (group,) = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]["PermissionRequest"]
    return [hook["command"] for hook in group["hooks"]]


class Asking:
    """Both PermissionRequest hooks, started together as Claude Code does."""

    def __init__(self, machine, tool="Bash", env=None, session=None, **fields):
        self.session = session or machine.session()
        self.call = {"tool_name": tool, "tool_input": {"command": "rm CANARY-41"}} | fields
        payload = json.dumps(self.session.payload("PermissionRequest", **self.call)).encode()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        for command in permission_commands(machine):
            self.hook = machine.start("sh", "-c", command, env=self.session.env | (env or {}), **pipes)
            self.hook.stdin.write(payload)
            self.hook.stdin.close()

    def output(self):
        """The decision that the waiting hook has printed by its end, or None."""
        self.hook.wait(timeout=60)
        printed = self.hook.stdout.read()
        return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None

    def decision(self):
        assert self.hook.wait(timeout=60) == 0
        return (self.output() or {}).get("behavior")

    def signal(self, number):
        os.killpg(self.hook.pid, number)


class Follower:
    """A real follower, with the test at the listener's end. `enter` goes before its command."""

    def __init__(self, machine, *enter, hello=None):
        python = (machine.home / ".tailbell/python").read_text().strip()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = machine.start(*enter, python, "-I", "-S", "-c", FOLLOWER_SOURCE, **pipes)
        self.snapshot, self.heard = Snapshot({}, {}, 0.0), b""
        self._replies, self._last_id = {}, 0
        self._to_send = queue.SimpleQueue()
        self._to_send.put(hello or wire.hello())
        self._to_send.put(DeskState())
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()

    def offers(self, count):
        """Waits until there are just so many."""
        until(lambda: self.snapshot.now and len(self.snapshot.offers) == count, what=lambda: str(self.snapshot.offers))
        return list(self.snapshot.offers.values())

    def offer(self, text=""):
        return until(lambda: [each for each in self.snapshot.offers.values() if text in repr(each)])[0]

    def send(self, answer):
        """Returns a function that gives the reply, or None while there is none."""
        self._last_id = request_id = self._last_id + 1
        self._to_send.put(wire.PassOn(id=request_id, answer=answer))
        return lambda: self._replies.get(request_id)

    def give(self, answer):
        return until(self.send(answer))

    def answer(self, offer, choice, *picks):
        return self.give(offer.answer(choice, offers.INBOX, picks))

    def cut(self):
        self.process.kill()
        self.process.wait()

    def _read(self):
        decoder, mirror = wire.Decoder(), wire.Mirror()
        while data := self.process.stdout.read1():
            self.heard += data
            for message in decoder.feed(data):
                if isinstance(message, wire.Change):
                    mirror.apply(message)
                elif isinstance(message, wire.OfferPiece):
                    mirror.add(message)
                elif isinstance(message, wire.SnapshotEnd):
                    self.snapshot = mirror.snapshot(message)
                elif isinstance(message, wire.Reply):
                    self._replies[message.id] = message

    def _write(self):
        while self.process.poll() is None:
            try:
                message = self._to_send.get(timeout=wire.PING_SECONDS)
            except queue.Empty:
                message = DeskState()
            try:
                os.write(self.process.stdin.fileno(), wire.line(message))
            except OSError:
                return


class AnsweringInbox(Inbox):
    def answer(self, key, seeing):
        """Presses as a person would: after reading."""
        until(lambda: all(map(self.screen().__contains__, seeing)), 60, self.screen)
        time.sleep(0.7 * SLOWDOWN)
        self.press(key)


def press_button(desktop, label, showing=""):
    """Presses as a person would: once it has stood still for a moment."""
    # The words first: under emulation, no redraw gets through while dunst's menu is opened again and again.
    until(lambda: showing in "".join(desktop.given("body")[-1:]) and label in desktop.labels())
    time.sleep(0.7 * SLOWDOWN)
    desktop.press(label)


def holders_of(machine, text):
    """tailbell's files that hold the text, wherever they are in the home."""
    found = []
    for folder, _, names in os.walk(machine.home):
        for path in (Path(folder, name) for name in names if "tailbell" in folder.removeprefix(str(machine.home))):
            with contextlib.suppress(OSError):  # a socket, or gone just now
                found += [path] * (text.encode() in path.read_bytes())
    return found
