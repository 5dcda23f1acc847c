"""A running Tailbell.app, as seen from outside."""

import collections
import contextlib
import json
import queue
import threading
from collections.abc import Callable
from typing import Any

from tailbell.core.errors import UndeliveredError
from tailbell.desk.backend import DEADLINE_SECONDS, HungError
from tailbell.desk.screen.tools import Call

from ...notifier_calls import RefusedError
from . import bundle
from .protocol import Click, Reply


class Process:
    def __init__(self, on_click: Callable[[Click], None]) -> None:
        self._call = Call([str(bundle.EXECUTABLE), "-P", "-c", bundle.SERVE], variables=bundle.variables())
        self._child = self._call.start()
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(on_click,), daemon=True).start()

    def is_running(self) -> bool:
        return self._child.poll() is None

    def request(self, name: str, *arguments: object, seconds: float = DEADLINE_SECONDS) -> Any:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):  # the reply then says how it ended
            print(json.dumps([name, arguments]), file=self._child.stdin, flush=True)
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            self.close()
            raise HungError("Tailbell.app", seconds) from None
        if "error" in reply:
            raise (RefusedError if reply.get("is_refusal") else UndeliveredError)(reply["error"])
        return reply["result"]

    def close(self) -> None:
        self._child.kill()
        self._child.wait()

    def _read(self, on_click: Callable[[Click], None]) -> None:
        assert self._child.stdout
        last_words: collections.deque[str] = collections.deque(maxlen=1)
        draining = threading.Thread(target=last_words.extend, args=(self._child.stderr,), daemon=True)
        draining.start()
        for message in (json.loads(line) for line in self._child.stdout if line.startswith("{")):
            if "clicked" in message:
                on_click(message)
            else:
                self._replies.put(message)
        draining.join(1)
        self._replies.put(Reply(error=str(self._call.failure(self._child.wait(), "".join(last_words)))))
