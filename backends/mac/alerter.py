"""Alerts through alerter, 26 or later. Each is a process, which ends when its alert goes and says why."""

import json
import logging
import queue
import subprocess
import threading
from collections.abc import Callable

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.screen import tools

from ..replacing import Replacing
from .base import MacBackend, remedy_for, token

_FIX = "To add it, run: brew install vjeantet/tap/alerter"
_REFUSAL_SECONDS = 0.3  # it never says that an alert is up: all there is to see is an early end

log = logging.getLogger(__name__)


class Alerter(MacBackend, Replacing):
    bundle_id = "com.apple.Terminal"
    remedy = remedy_for("Terminal")

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._is_probed = False
        self._processes: dict[str, subprocess.Popen[str]] = {}

    def probe(self) -> None:
        if not _call("--version").run()[:1].isdigit():  # older ones, which take other options, print their usage
            raise UndeliveredError("it is older than version 26. Upgrade it")
        self._is_probed = True

    def max_buttons(self) -> int:
        return 4

    def show(self, banner: Banner) -> str:
        if not self._is_probed:
            self.probe()
        group = token(banner.notice)
        options = ["--json", f"--title={banner.title}", f"--message={banner.body or ' '}", f"--group={group}"]
        if banner.buttons:  # it splits the labels at commas
            options.append("--actions=" + ",".join(button.label.replace(",", "，") for button in banner.buttons))
        call, refusals = _call(*options), queue.SimpleQueue[UndeliveredError]()
        process = self._processes[group] = call.start()
        threading.Thread(target=self._await_outcome, args=(call, process, banner, refusals), daemon=True).start()
        try:
            raise refusals.get(timeout=_REFUSAL_SECONDS)
        except queue.Empty:
            self.play_sound(banner.notice)
            return group

    def doubt(self, handle: str) -> str:
        return "alerter does not say whether macOS drew the alert"

    def is_up(self, handle: str) -> bool:
        """An earlier process's alert is taken to be."""
        return handle not in self._processes or self._processes[handle].poll() is None

    def withdraw(self, handle: str) -> None:
        self._processes.pop(handle, None)
        _call(f"--remove={handle}").run()

    def _await_outcome(
        self,
        call: tools.Call,
        process: subprocess.Popen[str],
        banner: Banner,
        refusals: queue.SimpleQueue[UndeliveredError],
    ) -> None:
        printed, errors = process.communicate()
        if process.returncode:
            self._is_probed = False
            refusals.put(failure := call.failure(process.returncode, errors))
            log.info("%s", failure)
            return
        outcome = json.loads(printed)
        if outcome["activationType"] == "actionClicked" and banner.buttons:
            index = outcome.get("activationValueIndex", 0)  # a lone button has none
            self.on_press(banner.notice.id, banner.buttons[int(index)].key)
        elif outcome["activationType"] in ("actionClicked", "contentsClicked"):
            self.on_click(banner.notice.id)


def _call(*options: str) -> tools.Call:
    return tools.Call([tools.find("alerter", _FIX), *options])
