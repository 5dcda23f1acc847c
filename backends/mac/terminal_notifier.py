"""Banners through terminal-notifier. Version 3 can tell whether macOS lets it draw, and version 2 cannot."""

import re
import shlex

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.desk.backend import HungError
from tailbell.desk.screen import sound, tools

from ..replacing import Replacing
from .base import remedy_for, token
from .clicks import PIPE, ClickedThroughPipe

_ASK = "To have it ask, run: terminal-notifier -message Hi. Or turn it on in System Settings > Notifications"


class TerminalNotifier(ClickedThroughPipe, Replacing):
    bundle_id = "fr.julienxx.oss.terminal-notifier"
    remedy = remedy_for("terminal-notifier")
    _doubt = ""

    def probe(self) -> None:
        """Checks that it may notify.

        Also keeps version 3 from asking for permission in a send, whose deadline would count as a refusal.
        """
        version = re.search(r" (\d+)\.\d", _call("-version").run())
        if not version or int(version[1]) < 3:
            self._doubt = "terminal-notifier 2 reports success even when macOS drops the banner"
            return
        try:
            report = _call("-diagnose").run()
        except HungError:
            raise
        except UndeliveredError as error:
            raise UndeliveredError(f"macOS does not allow its notifications. {_ASK} ({error})") from None
        self._doubt = "terminal-notifier -diagnose finds problems" if "Problems found" in report else ""

    def show(self, banner: Banner) -> str:
        self.probe()
        group, pipe = token(banner.notice), shlex.quote(str(PIPE))
        options = {"execute": f"test -p {pipe} && echo {group} 1<>{pipe}"}
        if not self._doubt and (name := sound.chosen(self.settings, banner.notice)):
            options["sound"] = name
        _run(title=banner.title, message=banner.body or " ", group=group, **options)  # it refuses an empty message
        if self._doubt:
            self.play_sound(banner.notice)
        return group

    def doubt(self, handle: str) -> str:
        return self._doubt

    def is_up(self, handle: str) -> bool:
        return handle in _run(list=handle)

    def withdraw(self, handle: str) -> None:
        _run(remove=handle)


def _run(**options: str) -> str:
    arguments = []
    for name, value in options.items():
        # It would read a leading dash, bracket or quote as syntax, and drops one leading backslash.
        arguments += [f"-{name}", value if value[:1].isalnum() else "\\" + value]
    return _call(*arguments).run()


def _call(*arguments: str) -> tools.Call:
    return tools.Call([tools.find("terminal-notifier", "To add it, run: brew install terminal-notifier"), *arguments])
