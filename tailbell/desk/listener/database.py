"""The file history.sqlite: its formats, and carrying on while it is locked, full or damaged."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ...core.errors import TailbellError
from .. import paths

# The statements that lead to each format from the one before. A released one never changes.
_MIGRATIONS = (
    (
        """CREATE TABLE history (
            id TEXT PRIMARY KEY, home TEXT, time REAL, kind TEXT, title TEXT, project TEXT, agent TEXT, host TEXT,
            session TEXT, outcome TEXT, reason TEXT, handle TEXT, summary TEXT, standing INTEGER)""",
        "CREATE INDEX history_by_time ON history (time)",
        "CREATE TABLE links (name TEXT PRIMARY KEY, state TEXT, detail TEXT, fix TEXT, since REAL, over_ssh INTEGER)",
        "CREATE TABLE homes (link TEXT PRIMARY KEY, home TEXT, activities TEXT)",
        "CREATE TABLE requests (name TEXT PRIMARY KEY)",
    ),
    (  # A row for each outlet. Requests and sessions go through the control socket.
        "ALTER TABLE history RENAME TO old_history",
        """CREATE TABLE history (
            id TEXT, home TEXT, time REAL, kind TEXT, title TEXT, project TEXT, agent TEXT, host TEXT,
            session TEXT, outcome TEXT, reason TEXT, handle TEXT, summary TEXT, standing INTEGER,
            outlet TEXT, words TEXT, PRIMARY KEY (id, outlet))""",
        "INSERT INTO history SELECT *, 'screen', '' FROM old_history",
        "DROP TABLE old_history",
        "CREATE INDEX history_by_time ON history (time)",
        "ALTER TABLE homes RENAME TO old_homes",
        "CREATE TABLE homes (link TEXT PRIMARY KEY, home TEXT)",
        "INSERT INTO homes SELECT link, home FROM old_homes",
        "DROP TABLE old_homes",
        "DROP TABLE requests",
    ),
)
_BUSY_SECONDS = 1.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: a table is missing

log = logging.getLogger(__name__)


def damage_reports() -> list[str]:
    """A sentence for each history that was set aside, for as long as the person keeps that file."""
    kept = sorted(paths.DATABASE.parent.glob("history-damaged-*.sqlite"))
    return [f"The history was damaged, so a new one was begun. Delete {path} if you do not need it." for path in kept]


class Database:
    """Runs statements, for one thread at a time. Damage raises an error only if it is `read_only`; a lock never."""

    def __init__(self, read_only: bool, on_new_file: Callable[[], None]) -> None:
        """Opens the file. With `read_only` it leaves an older format alone, which an older listener may be using."""
        self._read_only, self._on_new_file = read_only, on_new_file
        self._file: sqlite3.Connection | None = None
        self._copy: sqlite3.Connection | None = None
        self._has_failed = False  # since the last write
        self.trouble = ""
        self.read("SELECT 1")

    def close(self) -> None:
        for connection in filter(None, [self._file, self._copy]):
            connection.close()
        self._file = self._copy = None

    def read(self, statement: str, *values: object) -> list[Any]:
        with self._surviving():
            if file := self._open():
                return file.execute(statement, values).fetchall()
        self._copy = self._copy or _copy_in_memory()
        return self._copy.execute(statement, values).fetchall()

    def write(self, changes: Iterable[tuple[str, Sequence[Sequence[object]]]]) -> bool:
        """Runs each statement for each of its rows, in one transaction. Returns whether that was done."""
        with self._surviving():
            if file := self._open():
                with file:
                    for statement, rows in changes:
                        file.executemany(statement, rows)
                if self._has_failed:
                    self.close()  # the copy is out of date now
                self._has_failed, self.trouble = False, ""
                return True
        return False

    def _open(self) -> sqlite3.Connection | None:
        if self._file or (self._read_only and not paths.DATABASE.exists()):
            return self._file
        paths.make_state_folder()
        # Only the first try waits for a lock, or each banner would.
        self._file = file = _connect(paths.DATABASE, busy_seconds=0.0 if self._has_failed else _BUSY_SECONDS)
        found = _format_of(file)
        if self._read_only:
            if found < len(_MIGRATIONS):
                self.close()
            return self._file
        file.execute("PRAGMA synchronous = NORMAL")
        _migrate(file)
        if not found:
            self._on_new_file()
        return file

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if self._file:
                self._file.close()
            self._file, self._has_failed = None, True
            is_damaged = (getattr(error, "sqlite_errorcode", 0) & 0xFF) in _DAMAGE
            if is_damaged and self._read_only:
                raise TailbellError(f"{paths.DATABASE} is damaged ({error}). A listener begins a new one.") from None
            if not (is_damaged and self._set_aside(error)):
                self._report(f"Cannot write {paths.DATABASE}: {error}. Notices still ring.")

    def _set_aside(self, error: Exception) -> bool:
        kept = paths.DATABASE.with_stem(f"history-damaged-{time.time_ns()}")
        try:
            paths.DATABASE.rename(kept)
        except OSError:
            return False
        log.warning("the history is damaged (%s). It is kept as %s, and a new one begins.", error, kept)
        self._on_new_file()
        return True

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble and not self._read_only:
            self.trouble = trouble
            log.warning("%s", trouble)


def _connect(path: Path | str, busy_seconds: float = 0.0) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=busy_seconds, check_same_thread=False)
    connection.text_factory = lambda data: data.decode("utf-8", "replace")  # SQLite's own checks miss a bad byte
    return connection


def _format_of(connection: sqlite3.Connection) -> int:
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > len(_MIGRATIONS):
        raise TailbellError(f"{paths.DATABASE} was written by a newer tailbell. Upgrade this one.")
    return found


def _migrate(connection: sqlite3.Connection) -> None:
    """Brings a database to the newest format, wholly or not at all."""
    if _format_of(connection) < len(_MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for statements in _MIGRATIONS[_format_of(connection) :]:  # asked again: another may have been first
                for statement in statements:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")


def _copy_in_memory() -> sqlite3.Connection:
    """What the file holds, read past any lock and in the newest format. Empty if it cannot be read."""
    copy = _connect(":memory:")
    address = paths.DATABASE.absolute().as_uri() + "?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as file:
        file.backup(copy)
        _migrate(copy)
        if copy.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return copy
    copy.close()
    empty = _connect(":memory:")
    _migrate(empty)
    return empty
