"""Places for an agent to sit in: a recording terminal, a tmux pane, a window under a real window manager."""

import contextlib
import os
import shlex
import subprocess
import threading
import uuid

import psutil

from tests.rigs import programs
from tests.rigs.waiting import until


class Seat:
    """`command` is run wherever the agent should be. Its hooks then get that process's pid and variables."""

    def __init__(self, machine):
        self.machine = machine
        self._file = machine.root / f"seat-{uuid.uuid4().hex[:6]}"
        self.command = ("sh", "-c", f"echo $$ >{self._file}; exec sleep 600")
        self.line = shlex.join(self.command)

    @property
    def process(self):
        return psutil.Process(int(until(lambda: self._file.exists() and self._file.read_text())))

    def session(self, project="heron"):
        process = self.process
        until(lambda: process.name() == "sleep")
        return self.machine.session(project, **until(process.environ), CLAUDE_PID=str(process.pid))


class Pty:
    """A terminal that draws nothing, and keeps all that is written to it."""

    def __init__(self, machine, *command, **env):
        self.master, slave = os.openpty()
        self.device, self._output = os.ttyname(slave), b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        command = (programs.debian("setsid", "util-linux"), "--ctty", *command)
        self.process = machine.start(*command, env={"TERM": "xterm-256color"} | env, **streams)
        os.close(slave)
        threading.Thread(target=self._record, daemon=True).start()

    def _record(self):
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(self.master, 4096):
                self._output += data
        os.close(self.master)

    @property
    def text(self):
        return self._output.decode(errors="replace")

    def gets(self, text):
        until(lambda: text in self.text, what=lambda: repr(self.text[-2000:]))


class Tmux:
    """A server with default settings. The agent is in the first of two windows, and the second is selected."""

    def __init__(self, machine, **env):
        self.machine, self.seat = machine, Seat(machine)
        self._command = (
            programs.debian("tmux"),
            "-u",
            "-f",
            "/dev/null",
            "-S",
            f"{machine.root}/{uuid.uuid4().hex[:4]}",
        )
        self.attach = (*self._command, "attach", "-t", "work")
        start = (
            "new-session",
            "-d",
            "-s",
            "work",
            "-n",
            "agent",
            self.seat.line,
            ";",
            "new-window",
            "-n",
            "other",
            "cat",
        )
        machine.execute(*self._command, *start, env={"SHELL": "/bin/sh"} | env)
        self.pid = int(self("display-message", "-p", "#{pid}"))

    def __call__(self, *arguments):
        return self.machine.execute(*self._command, *arguments).stdout.strip()

    def attached(self, clients=1):
        until(lambda: len(self("list-clients").splitlines()) == clients)

    def showing(self):
        return self("list-clients", "-F", "#{window_name}")


class Windows:
    """openbox on a `Desktop`, and a person's hands."""

    def __init__(self, desktop):
        self.desktop, self.machine = desktop, desktop.machine
        for program in ("xdotool", "xprintidle"):
            self.machine.provide(programs.debian(program))
        ready = self.machine.root / "openbox-is-up"
        self.machine.start(programs.debian("openbox"), "--startup", f"touch {ready}", stderr=subprocess.DEVNULL)
        until(ready.exists)

    def xdotool(self, *arguments):
        return self.machine.execute("xdotool", *map(str, arguments)).stdout.strip()

    def xterm(self, title, *command, geometry="60x12+20+200"):
        """Returns the new window, once it is in front."""
        look = ("-fa", "DejaVu Sans Mono", "-fs", "10", "-T", title, "-geometry", geometry)
        self.machine.start(programs.debian("xterm"), *look, "-e", *command or ["cat"], env={"SHELL": "/bin/sh"})
        return self.named(title)

    def named(self, title):
        until(lambda: self.xdotool("getactivewindow", "getwindowname") == title, 60)
        return self.front()

    def front(self):
        return self.xdotool("getactivewindow")

    def look_at(self, window):
        self.xdotool("windowactivate", window, "key", "shift")
        until(lambda: self.front() == window)

    def click_banner(self):
        until(lambda: self.desktop.displayed() == 1)
        until(lambda: self.xdotool("search", "--onlyvisible", "--class", "dunst"))
        self.xdotool("mousemove", 760, 40, "click", 1)
