"""Lets a follower cut short the sleep of a waiting hook on its own node, so that an answer needs no poll."""

import os
import select
import signal
import sys
from contextlib import suppress

from .. import identity
from .mailbox import Letter

if sys.platform == "win32":
    import time

    class Sleeper:
        def sleep(self, seconds: float) -> None:
            time.sleep(seconds)

    def wake(offer: Letter) -> None:
        """Windows has no signal for it, so its hooks poll."""

else:
    _SIGNAL = signal.SIGURG  # a process that has come by the same pid ignores it

    class Sleeper:
        def __init__(self) -> None:
            self._woken, waker = os.pipe()
            os.set_blocking(waker, False)
            signal.signal(_SIGNAL, lambda *_: None)
            signal.set_wakeup_fd(waker)

        def sleep(self, seconds: float) -> None:
            if select.select([self._woken], [], [], seconds)[0]:
                os.read(self._woken, 4096)

    def wake(offer: Letter) -> None:
        hook = offer.local_hook()
        if hook and hook.pid and identity.is_running(hook):
            with suppress(OSError):
                os.kill(hook.pid, _SIGNAL)
