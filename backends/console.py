"""Lines on standard output, for where there is no desktop."""

import sys
import time

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.desk.backend import Backend
from tailbell.desk.screen import sound


class Console(Backend):
    def probe(self) -> None:
        if not sys.stdout:
            raise UndeliveredError("there is no console to print on")

    def show(self, banner: Banner) -> str:
        self.probe()
        bell = "\a" if sys.stdout.isatty() and sound.chosen(self.settings, banner.notice) else ""
        print(f"{time.strftime('%H:%M:%S')}  {banner.title}\n          {banner.body}{bell}", flush=True)
        return banner.title

    def redraw(self, handle: str, banner: Banner) -> str:
        return self.show(banner)

    def withdraw(self, handle: str) -> None:
        print(f"{time.strftime('%H:%M:%S')}  withdrawn: {handle}", flush=True)
