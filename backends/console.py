"""Lines on standard output, for where there is no desktop."""

import sys
import time

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.desk.backend import Backend


class Console(Backend):
    def check(self) -> str | None:
        return None if sys.stdout else "there is no console to print on"

    def show(self, banner: Banner) -> str:
        if reason := self.check():
            raise UndeliveredError(reason)
        bell = "\a" if sys.stdout.isatty() and self.settings.sound and not banner.notice.silent else ""
        print(f"{time.strftime('%H:%M:%S')}  {banner.title}\n          {banner.body}{bell}", flush=True)
        return banner.title

    def withdraw(self, handle: str) -> None:
        print(f"{time.strftime('%H:%M:%S')}  withdrawn: {handle}", flush=True)
