"""Alerts through alerter, 26 or later. Each is a process, which ends when its alert goes and says why."""

import logging
import queue
import subprocess
import threading

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.desk.screen import sound, tools

from .base import MacBackend, token

_FIX = "To add it, run: brew install vjeantet/tap/alerter"
_REFUSAL_SECONDS = 0.3  # it never says that an alert is up: all there is to see is an early end

log = logging.getLogger(__name__)


class Alerter(MacBackend):
    _is_probed = False

    def probe(self) -> None:
        if not _call("--version").run()[:1].isdigit():  # older ones, which take other options, print their usage
            raise UndeliveredError("it is older than version 26. Upgrade it")
        self._is_probed = True

    def show(self, banner: Banner) -> str:
        if not self._is_probed:
            self.probe()
        group, name = token(banner.notice), sound.chosen(self.settings, banner.notice)
        options = [f"--title={banner.title}", f"--message={banner.body or ' '}", f"--group={group}"]
        call = _call(*options, *([f"--sound={name}"] if name else []))
        refusals: queue.SimpleQueue[UndeliveredError] = queue.SimpleQueue()
        threading.Thread(target=self._attend, args=(call, call.start(), banner, refusals), daemon=True).start()
        try:
            raise refusals.get(timeout=_REFUSAL_SECONDS)
        except queue.Empty:
            return group

    def withdraw(self, handle: str) -> None:
        _call(f"--remove={handle}").run()

    def _attend(
        self,
        call: tools.Call,
        process: subprocess.Popen[str],
        banner: Banner,
        refusals: queue.SimpleQueue[UndeliveredError],
    ) -> None:
        outcome, errors = process.communicate()
        if process.returncode:
            self._is_probed = False
            refusals.put(failure := call.failure(process.returncode, errors))
            log.info("%s", failure)
        elif outcome.strip() in ("@CONTENTCLICKED", "@ACTIONCLICKED"):
            self.on_click(banner.notice.id)


def _call(*options: str) -> tools.Call:
    return tools.Call([tools.find("alerter", _FIX), *options])
