"""Waiting for asynchronous code from a thread that is not."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from tailbell.desk.backend import DEADLINE_SECONDS, HungError

T = TypeVar("T")


class EventLoop:
    """An event loop in a thread of its own, on which clicks arrive too. `peer` is whom it blames for a hang."""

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
