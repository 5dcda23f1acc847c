"""A private tmux server, as a terminal to type in and read from."""

import uuid

from tests.rigs import programs
from tests.rigs.waiting import until


class Terminal:
    def __init__(self, machine, *command, env=None, cwd=None, size=(100, 30), within=()):
        """`within` goes before the server's own command, and so holds for every pane."""
        self.machine = machine
        machine.provide(programs.debian("tmux"))
        self.socket = machine.root / f"tmux-{uuid.uuid4().hex[:4]}"
        self._env = {"TERM": "xterm-256color", "SHELL": "/bin/sh"} | (env or {})
        window = ("-x", str(size[0]), "-y", str(size[1]), "-c", cwd or machine.home)
        self.tmux("new-session", "-d", *window, *command, within=within)

    def tmux(self, *arguments, within=()):
        command = (*within, "tmux", "-S", self.socket, "-f", "/dev/null", *arguments)
        return self.machine.execute(*command, env=self._env).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, *texts, timeout=60):
        """Waits for any of the texts."""
        until(lambda: any(map(self.screen().__contains__, texts)), timeout, self.screen)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.press("-l", line)
        self.shows(line[-20:])
        self.press("Enter")
