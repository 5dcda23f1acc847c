"""A short form of the journal, so that the cost of reading it follows the sessions that still matter.

A person's prompt wipes the slate of its session. So the summary holds each session's events since
then, and how far each segment had been read. It only saves time: without it, all is read.
"""

import contextlib
import time

from ... import __version__
from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.notices import WAITING
from ...core.records import from_json, from_json_lines, to_json
from ...core.session import Session
from ...core.tracker import Tracker
from .reader import Reader
from .writer import SEGMENTS, SUMMARY

_WORTH_SAVING = 1000  # events that the next reader would be spared
_LATE_HOOKS_SECONDS = 3600  # without its end, a late hook would open the session again
_LONGEST_TURN, _ENOUGH_OF_A_TURN = 200, 50  # in events


class Summary:
    def __init__(self, reader: Reader, tracker: Tracker) -> None:
        self._reader, self._tracker = reader, tracker
        self._since_prompt: "dict[Session, list[Event]]" = {}
        self._receipts: "dict[str, list[Event]]" = {}  # by the notice that they are about
        self._unsaved = 0

    def load(self) -> "list[Event]":
        """The saved events, if they are of this journal. The reader then goes on from where they end."""
        first, *lines = bare_os.read(SUMMARY).split(b"\n")
        heading = from_json(first) or {}
        positions = heading.get("segments")
        is_whole = heading.get("version") == __version__ and heading.get("events") == len(lines)
        if not (
            is_whole and isinstance(positions, dict) and bare_os.exists(f"{SEGMENTS}/{max(positions, default='?')}")
        ):
            return []
        try:
            self._reader.resume(positions)
        except (TypeError, ValueError):
            return []
        self._unsaved = -len(lines)
        return list(map(Event.read, from_json_lines(lines)))

    def add(self, event: Event) -> None:
        """Takes each event once the tracker has."""
        self._unsaved += 1
        session = self._tracker.session_of(event)
        if session is None:
            for receipt in event.receipts:
                self._receipts.setdefault(receipt.notice, []).append(event)
            return
        kept = self._since_prompt.setdefault(session, [])
        if session.last_prompt and session.last_prompt.id == event.id:
            seen = [each for each in kept if each.type == events.SEEN][-1:]  # another node's may be read early
            kept[:] = seen + [each for each in kept if session.awaits(each.id) or session.standing(each.id)]
            name = session.origin.given_name
            kept.append(event if event.given_name == name else event.but(given_name=name))
        else:
            kept.append(event)
            if len(kept) > _LONGEST_TURN and session.activity.state != WAITING:
                kept[:] = _enough_of(kept, session)

    def save_if_due(self) -> None:
        if self._unsaved < max(_WORTH_SAVING, len(self._since_prompt)):
            return
        self._unsaved = 0
        self._since_prompt = {session: self._since_prompt[session] for session in self._sessions_that_matter()}
        kept = [event for since_prompt in self._since_prompt.values() for event in since_prompt]
        self._receipts = {event.id: self._receipts[event.id] for event in kept if event.id in self._receipts}
        kept += {event.id: event for about in self._receipts.values() for event in about}.values()
        heading = {"version": __version__, "events": len(kept), "segments": self._reader.positions()}
        with contextlib.suppress(OSError):
            home.replace(SUMMARY, "\n".join(map(to_json, [heading, *kept])).encode())

    def _sessions_that_matter(self) -> "list[Session]":
        """All of each conversation that is open or has just ended, or of which something stands."""
        now = time.time()
        tracked = [
            each for each in self._since_prompt if self._tracker.session_of(each.origin) and not each.has_expired(now)
        ]
        wanted = {each.origin.session for each in tracked if each.is_open or each.banner or each.message}
        wanted.update(each.origin.session for each in tracked if now - each.last_event_at < _LATE_HOOKS_SECONDS)
        return [each for each in tracked if each.origin.session in wanted]


def _enough_of(turn: "list[Event]", session: Session) -> "list[Event]":
    """Shortens a long turn with no prompt open to its latest events, and those earlier ones that still count."""
    early, late = turn[:-_ENOUGH_OF_A_TURN], turn[-_ENOUGH_OF_A_TURN:]
    last_of_type = {(event.type, event.follow_up): event.id for event in early if event.type != events.BLOCKED}
    running = {event.subagent: event.id for event in turn if event.type in (events.DELEGATED, events.RETURNED)}
    wanted = {*last_of_type.values(), *running.values()}
    return [event for event in early if event.id in wanted or session.standing(event.id)] + late
