"""The listener's memory: what became of each notice at each outlet, and where each link led."""

import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

from ...core.delivery import SCREEN
from ...core.events import Receipt
from ...core.notices import Notice
from ...core.wording import plain
from ..transport import LinkStatus
from .database import Database

if TYPE_CHECKING:
    from ...core.events import Kind, Outcome

    Recorded = Outcome | Literal["answered"]

MAX_HISTORY = 5000
ANSWERED: Final = "answered"  # the outcome of an entry for the person's own answer, once its agent has it
HOSTS = "host's "  # starts the outlet's name, for a channel that a notice's own host serves


class Entry(NamedTuple):
    """What became of one notice at one outlet."""

    id: str
    home: str
    time: float
    kind: "Kind"
    title: str
    project: str
    agent: str
    host: str
    session: str
    outcome: "Recorded"
    reason: str = ""
    handle: str = ""  # set while the outlet shows it
    summary: str = ""  # the id of the summary that names it
    standing: bool = True
    outlet: str = SCREEN
    words: str = ""  # a keyed digest of what its banner says, which shows when that has to be redrawn


class Store:
    """Reads and writes the history, from any thread. What cannot be written yet is kept in memory meanwhile."""

    def __init__(self, read_only: bool = False) -> None:
        self._mutex = threading.RLock()
        self._entries: dict[tuple[str, str], Entry] = {}  # those that stand or are unsaved, by outlet and id
        self._links: dict[str, LinkStatus | None] = {}
        self._homes: dict[str, str] = {}
        self._unsaved: set[tuple[str, str]] = set()
        self._has_unsaved_links = False
        self._database = Database(read_only, on_new_file=self._save_all_again)

    def close(self) -> None:
        with self._mutex:
            self.save()
            self._database.close()

    def trouble(self) -> str:
        """Why the history is not being written, or nothing."""
        return self._database.trouble

    def entry(self, notice_id: str, outlet: str = SCREEN) -> Entry | None:
        with self._mutex:
            if (outlet, notice_id) in self._unsaved:
                return self._entries[outlet, notice_id]
            return next(iter(self._select("WHERE id = ? AND outlet = ?", notice_id, outlet)), None)

    def standing(self, outlet: str = SCREEN) -> list[Entry]:
        """Returns the entries that stand, with those of an earlier listener or a `connect --foreground`."""
        with self._mutex:
            stored = {(outlet, entry.id): entry for entry in self._select("WHERE standing AND outlet = ?", outlet)}
            entries = stored | {key: self._entries[key] for key in self._unsaved if key[0] == outlet}
            self._entries |= entries
            return [entry for entry in entries.values() if entry.standing]

    def latest(self, count: int, outlet: str = SCREEN) -> list[Entry]:
        return self._select("WHERE outlet = ? ORDER BY time DESC LIMIT ?", outlet, count)[::-1]

    def beside_the_screen(self, since: float) -> list[Entry]:
        """What became of notices on the relay's channels, and on their hosts'."""
        return self._select("WHERE outlet != ? AND id IN (SELECT id FROM history WHERE time >= ?)", SCREEN, since)

    def put_receipt(self, notice: Notice, receipt: Receipt, source: str) -> None:
        entry = Entry(notice.id, source, time.time(), notice.kind, "", "", "", "", "", receipt.outcome)
        self.put(entry._replace(reason=plain(receipt.reason), standing=False, outlet=HOSTS + plain(receipt.channel)))

    def put(self, entry: Entry) -> None:
        with self._mutex:
            self._entries[entry.outlet, entry.id] = entry
            self._unsaved.add((entry.outlet, entry.id))

    def links(self) -> dict[str, LinkStatus]:
        """Each link's last state, which dates an outage that outlasts a restart."""
        with self._mutex:
            return {row[0]: LinkStatus(*row) for row in self._database.read("SELECT * FROM links")}

    def put_link(self, name: str, link: LinkStatus | None) -> None:
        with self._mutex:
            self._links[name], self._has_unsaved_links = link, True

    def homes(self) -> dict[str, str]:
        """The home directory that each link last led to."""
        with self._mutex:
            return dict(self._database.read("SELECT link, home FROM homes"))

    def put_home(self, link: str, home: str) -> None:
        with self._mutex:
            self._has_unsaved_links |= self._homes.get(link) != home
            self._homes[link] = home

    def save(self) -> None:
        with self._mutex:
            if (self._unsaved or self._has_unsaved_links) and self._database.write(self._changes()):
                self._unsaved, self._has_unsaved_links = set(), False
                self._entries = {key: entry for key, entry in self._entries.items() if entry.standing}

    def prune(self) -> None:
        oldest_kept = f"SELECT time FROM history WHERE outlet = '{SCREEN}' ORDER BY time DESC LIMIT 1 OFFSET ?"
        statement = f"DELETE FROM history WHERE NOT standing AND time <= ({oldest_kept})"
        with self._mutex:
            self._database.write([(statement, [(MAX_HISTORY,)])])

    def _changes(self) -> Iterable[tuple[str, list[tuple[object, ...]]]]:
        """Yields each statement with its rows: late, since opening the database may add to what is unsaved."""
        entries: list[tuple[object, ...]] = [self._entries[key] for key in self._unsaved]
        yield f"INSERT OR REPLACE INTO history VALUES ({', '.join('?' * len(Entry._fields))})", entries
        if self._has_unsaved_links:
            yield "INSERT OR REPLACE INTO homes VALUES (?, ?)", list(self._homes.items())
            yield "DELETE FROM links WHERE name = ?", [(name,) for name in self._links]
            yield "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", list(filter(None, self._links.values()))

    def _save_all_again(self) -> None:
        self._unsaved, self._has_unsaved_links = set(self._entries), bool(self._links or self._homes)

    def _select(self, clause: str, *values: object) -> list[Entry]:
        with self._mutex:
            return [Entry(*row) for row in self._database.read(f"SELECT * FROM history {clause}", *values)]
