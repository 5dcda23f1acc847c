"""Calling the desktop-notifier library, which is asynchronous and only logs its failures."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

from desktop_notifier import Urgency

from tailbell.core import events
from tailbell.core.errors import UndeliveredError
from tailbell.core.notices import Notice
from tailbell.desk.backend import DEADLINE_SECONDS, HungError

T = TypeVar("T")


class Loop:
    """An event loop in a thread of its own, on which clicks arrive too."""

    def __init__(self, peer: str) -> None:
        self._peer = peer
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def call(self, coroutine: Coroutine[Any, Any, T], seconds: float = DEADLINE_SECONDS) -> T:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result(seconds)
        except TimeoutError:
            future.cancel()
            raise HungError(self._peer, seconds) from None


def urgency(notice: Notice) -> Urgency:
    return Urgency.Critical if notice.kind in events.PROMPT_KINDS else Urgency.Normal


async def checked(sending: Awaitable[object]) -> None:
    """Raises the warning that the library logs for a notification that the system refused."""
    warnings, logger = _Warnings(), logging.getLogger("desktop_notifier")
    logger.addHandler(warnings)
    try:
        await sending
    finally:
        logger.removeHandler(warnings)
    if warnings.first:
        raise UndeliveredError(f"the system refused it: {warnings.first}")


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or (repr(record.exc_info[1]) if record.exc_info else record.getMessage())


logging.getLogger("desktop_notifier").propagate = False  # or each retry would put a traceback in the log
