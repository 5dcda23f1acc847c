"""The real `tailbell inbox`, in a private tmux."""

import re

from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until


class Inbox(Terminal):
    def __init__(self, machine, size=(80, 24)):
        super().__init__(machine, machine.tailbell, "inbox", size=size)
        self.shows("q quit", timeout=30)

    def until(self, condition, timeout=20.0):
        return until(condition, timeout, self.screen)

    def rows(self):
        """Each listed session's state and name, from the top."""
        listed = self.screen().partition("\n\n")[2].partition("\n─")[0]
        return re.findall(r"(?m)^ (\w+\??) +(?:now|\d+[mhd])  (.+?)(?:  |$)", listed)

    def lists(self, *rows):
        self.until(lambda: self.rows() == list(rows))

    def cursor(self):
        """The name at the top of the detail pane."""
        found = re.search(r"(?m)^─+ (.+?) ─", self.screen())
        return found and found[1]

    def is_on(self, name):
        self.until(lambda: self.cursor() == name)

    def click(self, text, times=1):
        lines = self.screen().splitlines()
        row = next(number for number, line in enumerate(lines) if text in line)
        position = f"{lines[row].index(text) + 1};{row + 1}"
        self.press("-l", f"\033[<0;{position}M\033[<0;{position}m" * times)
