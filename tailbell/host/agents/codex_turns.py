"""Reads how a Codex session's latest turn stands, from the table of turns that every kind of Codex keeps.

No hook reports an API error, a subagent's second task or its failure, the start of a goal, the end of a review, or
"Implement this plan?". The table does. The file also holds the conversation, in columns that are never selected.
"""

import os
import sqlite3
import time
from contextlib import closing
from urllib.parse import quote

from ...core import events
from ...core.records import from_json
from .base import RESTING, WORKING, Status
from .fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import Kind

_BUSY_SECONDS = 0.2
_SETTLED_SECONDS = 5.0  # a write shows in the files' times a moment before it can be read
_ENDINGS: "dict[str, Kind]" = {"completed": events.DONE, "failed": events.ERROR, "interrupted": ""}
_REASONS = {
    "rateLimitExceeded": "rate_limit",
    "usageLimitExceeded": "rate_limit",
    "unauthorized": "authentication_failed",
    "serverOverloaded": "server_error",
    "internalServerError": "server_error",
}
_LATEST_TURN = """
    SELECT turn_id, coalesce(root_turn_id, turn_id), status, error_json, started_at, completed_at
    FROM thread_turns WHERE thread_id = ? ORDER BY rollout_ordinal DESC LIMIT 1"""
# Ids begin with their time, so a subagent's sorts after its parent's. That spares reading every older thread.
# A fork has a copy of the root turn itself, which never ends.
_SUBAGENTS = """
    SELECT max(status = 'inProgress'), max(completed_at)
    FROM thread_turns WHERE thread_id > ? AND root_turn_id = ? AND turn_id != root_turn_id"""
_PLANS = "SELECT count(*) FROM thread_items WHERE thread_id = ? AND turn_id = ? AND item_type = 'plan'"


class TurnTable:
    def __init__(self, path: str) -> None:
        self._path = path
        self._marks: object = None  # of the files, as they were last seen
        self._changed_at = 0.0
        self._known: "dict[str, Status | None]" = {}

    def status(self, thread: str) -> "Status | None":
        """A thread's state, from the table of turns.

        None if the table is not understood, or does not have the thread. Files that lie still are not opened.
        """
        marks = [_mark(self._path + suffix) for suffix in ("", "-wal")]
        if marks != self._marks:
            self._marks, self._changed_at = marks, time.monotonic()
            self._known.clear()
        if not self._known.get(thread) or time.monotonic() - self._changed_at < _SETTLED_SECONDS:
            try:
                with self._open() as database:
                    self._known[thread] = _status(database, thread)
            except sqlite3.Error:
                self._known[thread] = None
        return self._known[thread]

    def problem(self) -> "str | None":
        """Why it is not understood, if it is not."""
        try:
            with self._open() as database:
                for query in (_LATEST_TURN, _SUBAGENTS, _PLANS):
                    database.execute(query, ("",) * query.count("?"))
        except sqlite3.Error as error:
            return f"{self._path}: {error}"
        return None

    def _open(self) -> "closing[sqlite3.Connection]":
        address = f"file:{quote(os.fsencode(self._path))}?mode=ro"
        return closing(sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True))


def _status(database: sqlite3.Connection, thread: str) -> "Status | None":
    latest = database.execute(_LATEST_TURN, (thread,)).fetchone()
    if latest is None:
        return None
    turn, root_turn, state, error, started_at, completed_at = latest
    has_subagents, last_returned_at = database.execute(_SUBAGENTS, (thread, root_turn)).fetchone()
    if state == "inProgress" or (state == "completed" and has_subagents):
        return Status(state=WORKING, since=started_at or 0.0, turn=turn)
    if state not in _ENDINGS:
        return None
    ending = _ENDINGS[state]
    if ending == events.DONE:
        completed_at = max(completed_at or 0, last_returned_at or 0)
        if database.execute(_PLANS, (thread, turn)).fetchone()[0]:
            ending = events.QUESTION
    reason = _REASONS.get(text(from_json((error or "").encode()), "codexErrorInfo"), "")
    since = (completed_at or 0) + 1.0  # it keeps whole seconds, and a rest must not seem older than its turn
    return Status(state=RESTING, since=since, turn=turn, ending=ending, reason=reason)


def _mark(path: str) -> "tuple[int, int] | None":
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
