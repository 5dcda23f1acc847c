"""Calling the desktop-notifier library, which only logs its failures."""

import asyncio
import logging
from collections.abc import Awaitable

from tailbell.core.errors import UndeliveredError


def prepare_import() -> None:
    """Lets the library load on Python 3.16, which has no event loop policies. It makes one, and never uses it."""
    if not hasattr(asyncio, "DefaultEventLoopPolicy"):
        vars(asyncio)["DefaultEventLoopPolicy"] = object


async def checked(sending: Awaitable[object]) -> None:
    """Raises the warning that the library logs for a notification that the system refused."""
    warnings, logger = _Warnings(), logging.getLogger("desktop_notifier")
    logger.addHandler(warnings)
    try:
        await sending
    finally:
        logger.removeHandler(warnings)
    if warnings.first:
        raise RefusedError(f"the system refused it: {warnings.first}")


class RefusedError(UndeliveredError):
    """The system answered a call of the library's with an error."""


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or (repr(record.exc_info[1]) if record.exc_info else record.getMessage())


logging.getLogger("desktop_notifier").propagate = False  # or each retry would put a traceback in the log
