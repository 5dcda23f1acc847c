"""The listener's memory, in SQLite: what rang or why not, and the state of each link."""

import logging
import sqlite3
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...core.errors import TailbellError
from ...core.notices import Activity
from ...core.records import from_json, to_json
from .. import paths
from ..transport import LinkStatus

if TYPE_CHECKING:
    from ...core.events import Kind

MAX_HISTORY = 5000
_FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS history (
    id TEXT PRIMARY KEY, home TEXT, time REAL, kind TEXT, title TEXT, project TEXT, agent TEXT, host TEXT,
    session TEXT, outcome TEXT, reason TEXT, handle TEXT, summary TEXT, standing INTEGER
);
CREATE INDEX IF NOT EXISTS history_by_time ON history (time);
CREATE TABLE IF NOT EXISTS links (
    name TEXT PRIMARY KEY, state TEXT, detail TEXT, fix TEXT, since REAL, over_ssh INTEGER
);
CREATE TABLE IF NOT EXISTS homes (link TEXT PRIMARY KEY, home TEXT, activities TEXT);
CREATE TABLE IF NOT EXISTS requests (name TEXT PRIMARY KEY);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""

RANG, SUMMARISED, HELD, SILENT = "rang", "summarised", "held", "silent"

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """What became of one notice. `HELD` may still ring; the other outcomes are final."""

    id: str
    home: str
    time: float
    kind: "Kind"
    title: str
    project: str
    agent: str
    host: str
    session: str
    outcome: str
    reason: str = ""
    handle: str = ""  # set while its banner is on the screen
    summary: str = ""  # the id of the summary that names it
    standing: bool = True


class Store:
    def __init__(self) -> None:
        paths.make_state_folder()
        try:
            self._database = sqlite3.connect(paths.DATABASE, timeout=2)
            (found,) = self._database.execute("PRAGMA user_version").fetchone()
            if not found:
                self._database.executescript(_SCHEMA)
            self._database.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.Error as error:
            raise TailbellError(f"cannot open {paths.DATABASE}: {error}. If it is damaged, delete it.") from None
        if found > _FORMAT:
            raise TailbellError(f"{paths.DATABASE} was written by a newer tailbell. Upgrade this one.")
        self._unsaved: dict[str, Entry] = {}

    def close(self) -> None:
        self._database.close()

    def entry(self, notice_id: str) -> Entry | None:
        return self._unsaved.get(notice_id) or next(iter(self._entries("WHERE id = ?", notice_id)), None)

    def standing(self) -> list[Entry]:
        entries = {entry.id: entry for entry in self._entries("WHERE standing")} | self._unsaved
        return [entry for entry in entries.values() if entry.standing]

    def latest(self, count: int) -> list[Entry]:
        return self._entries("ORDER BY time DESC LIMIT ?", count)[::-1]

    def put(self, entry: Entry) -> None:
        self._unsaved[entry.id] = entry

    def save(self) -> None:
        """On a full disk, entries stay in memory until a later call succeeds."""
        statement = f"INSERT OR REPLACE INTO history VALUES ({', '.join('?' * len(Entry._fields))})"
        if self._unsaved and self._write(statement, self._unsaved.values()):
            self._unsaved.clear()

    def prune(self) -> None:
        oldest_kept = "SELECT time FROM history ORDER BY time DESC LIMIT 1 OFFSET ?"
        self._write(f"DELETE FROM history WHERE NOT standing AND time <= ({oldest_kept})", [(MAX_HISTORY,)])

    def links(self) -> dict[str, LinkStatus]:
        return {row[0]: LinkStatus(*row) for row in self._database.execute("SELECT * FROM links ORDER BY name")}

    def put_link(self, link: LinkStatus) -> None:
        self._write("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)", [link])

    def drop_link(self, name: str) -> None:
        self._write("DELETE FROM links WHERE name = ?", [(name,)])

    def homes(self) -> dict[str, str]:
        """The home directory that each link last led to."""
        return dict(self._database.execute("SELECT link, home FROM homes"))

    def put_home(self, link: str, home: str, activities: Iterable[Activity]) -> None:
        lines = "\n".join(map(to_json, activities))
        self._write("INSERT OR REPLACE INTO homes VALUES (?, ?, ?)", [(link, home, lines)])

    def activities(self, link: str) -> list[Activity]:
        rows = self._database.execute("SELECT activities FROM homes WHERE link = ?", (link,))
        return [Activity.read(from_json(line) or {}) for (lines,) in rows for line in lines.encode().splitlines()]

    def request(self, name: str) -> None:
        """Leaves word for the running listener."""
        self._write("INSERT OR IGNORE INTO requests VALUES (?)", [(name,)])

    def is_requested(self, name: str) -> bool:
        return self._database.execute("SELECT 1 FROM requests WHERE name = ?", (name,)).fetchone() is not None

    def fulfil(self, name: str) -> None:
        self._write("DELETE FROM requests WHERE name = ?", [(name,)])

    def _entries(self, clause: str, *values: object) -> list[Entry]:
        return [Entry(*row) for row in self._database.execute(f"SELECT * FROM history {clause}", values)]

    def _write(self, statement: str, rows: Iterable[Sequence[object]]) -> bool:
        try:
            with self._database:
                self._database.executemany(statement, rows)
        except sqlite3.OperationalError as error:
            log.warning("cannot write the history: %s", error)
            return False
        return True
