"""Locks that end with their process on every system: each is an open SQLite transaction.

A listener of 0.1.0 holds the same one, and no locking library's lock excludes it on every system.
SQLite can also test a lock without taking it, and so without making a starting listener fail.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...core.errors import TailbellError
from .. import paths


@contextmanager
def held(link: str | None = None) -> Iterator[None]:
    """Holds the lock of the one listener, or of the one command that holds `link` in the foreground."""
    paths.make_state_folder()
    with closing(sqlite3.connect(_path(link), timeout=1, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise TailbellError(f"cannot lock {_path(link)}: {error}") from None
            raise TailbellError("a listener is running already. tailbell status shows what it follows.") from None
        yield


def is_listening(link: str | None = None) -> bool:
    if not _path(link).exists():
        return False
    with closing(sqlite3.connect(_path(link), timeout=0)) as connection:
        try:
            connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _path(link: str | None) -> Path:
    return paths.LOCK.with_stem(link.encode().hex()[:200]) if link else paths.LOCK
