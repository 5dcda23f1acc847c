"""A Screen in a process of its own, and the systems for it to draw on."""

import json
import queue
import shlex
import subprocess
import sys
import threading
from pathlib import Path

from tests.rigs.desk.stand_ins.centre import Centre

_STAND_INS = Path(__file__).with_name("stand_ins")
_DRIVER = """
import json, os, sys
from tailbell.core.errors import UndeliveredError
from tailbell.core.notices import Notice
from tailbell.core.outlet import Banner, Button
from tailbell.desk.screen.chooser import Screen
from tailbell.common import home

def tell(**message):
    os.write(1, json.dumps(message).encode() + b"\\n")

settings = home.settings()
screen = Screen(settings, lambda notice_id: tell(clicked=notice_id), lambda *press: tell(pressed=press))
for line in sys.stdin:
    method, arguments = json.loads(line)
    settings.load(home.config_text())
    if method in ("show", "redraw"):
        notice, title, body, buttons = arguments.pop()
        arguments.append(Banner(Notice(**notice), title, body, tuple(Button(*each) for each in buttons.items())))
    try:
        tell(result=getattr(screen, method)(*arguments))
    except UndeliveredError as error:
        tell(error=str(error))
screen.close()
"""


class UndeliveredError(Exception):
    pass


class RemoteScreen:
    def __init__(self, machine):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.process = machine.start(sys.executable, "-c", _DRIVER, **pipes)
        self.clicks, self.presses, self.printed = [], [], []
        self._answers, self._count = queue.SimpleQueue(), 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                if not line.startswith("{"):
                    self.printed.append(line.rstrip("\n"))
                elif "clicked" in (message := json.loads(line)):
                    self.clicks.append(message["clicked"])
                elif "pressed" in message:
                    self.presses.append(tuple(message["pressed"]))
                else:
                    self._answers.put(message)
        self._answers.put(None)

    def chosen(self):
        """The backend that would draw the next banner."""
        return next((name for name, reason in self.call("reasons").items() if reason is None), None)

    def call(self, method, *arguments):
        print(json.dumps([method, arguments]), file=self.process.stdin, flush=True)
        answer = self._answers.get(timeout=90)
        assert answer is not None, "the screen's process has ended"
        if "error" in answer:
            raise UndeliveredError(answer["error"])
        return answer["result"]

    def show(self, *texts, **details):
        return self.call("show", self._banner(*texts, **details))

    def redraw(self, handle, *texts, **details):
        return self.call("redraw", handle, self._banner(*texts, **details))

    def _banner(self, title="heron: done", body="Claude Code on login4", buttons=None, **notice):
        """`buttons` has a label for each key."""
        self._count += 1
        return {"id": f"{self.process.pid}-{self._count}", "kind": "done"} | notice, title, body, buttons or {}

    def finish(self):
        """Returns once it has ended, and with it every sound and word that it began."""
        self.process.stdin.close()
        assert self.process.wait(timeout=60) == 0


def stand_ins(machine, *programs, pretend=None):
    """Puts stand-ins on the machine's PATH. `pretend` is "Darwin" or "Windows", as `platform.system` has them."""
    centre = Centre(machine.root / "centre")
    machine.env["CENTRE"] = str(centre.folder)
    if pretend:
        machine.env |= {"PRETEND": pretend, "PYTHONPATH": str(_STAND_INS)}
    for name in programs:
        command = shlex.join([sys.executable, "-E", "-S", str(_STAND_INS / "tools.py"), name])
        machine.script(name, f'#!/bin/sh\nexec {command} "$@"\n')
    return centre


def mac(machine, *programs):
    for name in ("Glass", "Ping", "Sosumi", "Basso", "Tink", "Pop"):
        machine.write(f"Library/Sounds/{name}.aiff", name)
    return stand_ins(machine, "lsregister", "open", "afplay", *programs, pretend="Darwin")


def turn_on_focus(machine):
    record = {"assertionDetails": {"assertionDetailsModeIdentifier": "com.apple.donotdisturb.mode.default"}}
    machine.write(
        "Library/DoNotDisturb/DB/Assertions.json", json.dumps({"data": [{"storeAssertionRecords": [record]}]})
    )


def set_up_backends(machine, python=sys.executable):
    """The part of `tailbell install` that builds Tailbell.app. Returns what it printed."""
    code = (
        "from tailbell.desk.screen import chooser as screen; from tailbell.common import files, home;"
        "screen.install_backends(files.Changes(), home.settings())"
    )
    done = machine.execute(python, "-c", code)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
