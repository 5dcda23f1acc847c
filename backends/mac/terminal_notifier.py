"""Banners through terminal-notifier."""

import shlex

from tailbell.core.outlet import Banner
from tailbell.desk.screen import sound, tools

from .base import token
from .clicks import PIPE, ClickedThroughPipe


class TerminalNotifier(ClickedThroughPipe):
    def probe(self) -> None:
        _run(list="tailbell")

    def show(self, banner: Banner) -> str:
        group, pipe = token(banner.notice), shlex.quote(str(PIPE))
        options = {"execute": f"test -p {pipe} && echo {group} 1<>{pipe}"}
        if name := sound.chosen(self.settings, banner.notice):
            options["sound"] = name
        _run(title=banner.title, message=banner.body, group=group, **options)
        return group

    def withdraw(self, handle: str) -> None:
        _run(remove=handle)


def _run(**options: str) -> None:
    argv = [tools.find("terminal-notifier", "To add it, run: brew install terminal-notifier")]
    for name, value in options.items():
        # It would read a leading dash, bracket or quote as syntax, and drops one leading backslash.
        argv += [f"-{name}", value if value[:1].isalnum() else "\\" + value]
    tools.Call(argv).run()
