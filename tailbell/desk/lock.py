"""Only one listener runs. The lock is an open SQLite transaction, which ends with its process on every system."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..core.errors import TailbellError
from . import paths


@contextmanager
def held() -> Iterator[None]:
    paths.make_state_folder()
    with closing(sqlite3.connect(paths.LOCK, timeout=1, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise TailbellError(f"cannot lock {paths.LOCK}: {error}") from None
            raise TailbellError("a listener is running already. tailbell status shows what it follows.") from None
        yield


def is_listening() -> bool:
    if not paths.LOCK.exists():
        return False
    with closing(sqlite3.connect(paths.LOCK, timeout=0)) as connection:
        try:
            connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
