"""Going to a tab of Ghostty. A stand-in knows the terms of its Ghostty.sdef, and the terminal is a real pty."""

import json
import os
import re
import sys
import threading
from urllib.parse import unquote

import pytest

from tailbell.common import processes
from tailbell.desk.focus import tabs
from tailbell.desk.focus.window_systems import Front
from tests.rigs.waiting import until

PLACE = {"TERM": "xterm-ghostty", "leader": "7"}
FOLDER = "/proj/heron 100% 雨燕"
_OSASCRIPT = """#!{python} -IS
import json, os, re, sys
script, terminals = sys.argv[2], json.load(open(os.environ["GHOSTTY"]))
if not terminals:
    sys.exit("execution error: Not authorized to send Apple events. (-1743)")
for term in re.findall(r"(tty|id|working directory) of (?:theTerminal|focused terminal)", script):
    if term not in terminals[0]:
        sys.exit("execution error: Can't get it. (-1728)")
if "focus theTerminal" in script:
    with open(os.environ["GHOSTTY"] + ".focused", "a") as focused:
        focused.writelines(each["id"] for each in terminals if each[term] == sys.argv[3])
elif term == "tty":
    print(terminals[-1]["tty"])
else:
    print("".join(f"{{each['id']}} {{each[term]}}\\n" for each in terminals))
"""


class Ghostty:
    """Two tabs in one folder. The session is in the second."""

    def __init__(self, machine, monkeypatch):
        self._master, self._slave = os.openpty()
        self._file, self.reported = machine.root / "ghostty", []
        self.terminals = [{"id": name, "working directory": FOLDER} for name in ("first", "second")]
        machine.script("osascript", _OSASCRIPT.format(python=sys.executable))
        monkeypatch.setenv("PATH", machine.env["PATH"])
        monkeypatch.setenv("GHOSTTY", str(self._file))
        monkeypatch.setattr(processes, "terminal", {7: os.ttyname(self._slave)}.get)
        self.save()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def save(self):
        self._file.with_suffix(".new").write_text(json.dumps(self.terminals))
        self._file.with_suffix(".new").replace(self._file)

    def tell_devices(self):
        for terminal, device in zip(self.terminals, ("/dev/ttys001", os.ttyname(self._slave)), strict=True):
            terminal["tty"] = device
        self.save()

    def focused(self):
        return self._file.with_suffix(".focused").read_text()

    def close(self):
        os.write(self._slave, b"end")
        self._reader.join()
        os.close(self._slave)
        os.close(self._master)

    def _read(self):
        while not (text := os.read(self._master, 4096).decode()).endswith("end"):
            for path in re.findall("\x1b]7;file://localhost([!-~]*)\x07", text):
                self.terminals[1]["working directory"] = unquote(path)
                self.save()
                self.reported.append(unquote(path))


@pytest.fixture
def ghostty(laptop, monkeypatch):
    yield (made := Ghostty(laptop, monkeypatch))
    made.close()


def test_a_ghostty_that_tells_devices_is_only_asked(ghostty):
    ghostty.tell_devices()
    tabs.select(PLACE)
    assert (ghostty.focused(), ghostty.reported) == ("second", [])
    assert tabs.is_in_front(PLACE, Front("com.mitchellh.ghostty"))


def test_in_ghostty_1_3_the_tab_is_marked_and_then_gets_its_folder_back(ghostty):
    tabs.select(PLACE)
    until(lambda: len(ghostty.reported) == 2)
    assert (ghostty.focused(), ghostty.reported[1]) == ("second", FOLDER)
    assert not tabs.is_in_front(PLACE, Front("com.mitchellh.ghostty"))


def test_without_the_permission_nothing_is_written_to_the_terminal(ghostty, monkeypatch):
    ghostty.terminals.clear()
    ghostty.save()
    monkeypatch.setattr(tabs.emulators, "write", lambda *_: pytest.fail("it wrote"))
    tabs.select(PLACE)
