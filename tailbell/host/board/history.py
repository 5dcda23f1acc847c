"""Prints a history of notices, and reads one from this home's journal where no listener keeps it."""

import argparse
import json
import time

from ...common import home, table
from ...core import delivery
from ...core.events import Event
from ...core.notices import Notice
from ...core.records import Record
from ...core.wording import Wording, plain, tag
from ..journal.view import View
from ..link import presence
from ..sending.receipts import Receipts

MOST = 5000
RAISED = "raised"  # a host's outcome: only the listener knows whether it was shown
_MAX_TITLE = 56


class Line(Record):
    """What became of one notice. Its fields are the keys of `history --json`."""

    id: str = ""
    time: float = 0.0
    kind: str = ""
    title: str = ""
    project: str = ""
    agent: str = ""
    host: str = ""
    session: str = ""
    outcome: str = ""
    reason: str = ""
    channels: "list[dict[str, str]]" = []  # each with a name, who sent it, an outcome and a reason


def count_of(arguments: argparse.Namespace) -> int:
    return max(0, min(int(arguments.n), MOST))


def show(lines: "list[Line]", as_json: bool) -> None:
    if as_json:
        print(json.dumps([{name: getattr(line, name) for name in Line.__annotations__} for line in lines]))
        return
    rows = [
        (
            _when(line.time),
            line.outcome,
            _shortened(plain(line.title)),
            line.kind,
            line.agent,
            line.host,
            tag(line.session),
            "; ".join(filter(None, [line.reason, *map(_in_words, line.channels)])),
        )
        for line in lines
    ]
    heading = ("WHEN", "OUTCOME", "NOTICE", "KIND", "AGENT", "NODE", "SESSION", "WHY NOT, AND CHANNELS")
    print("\n".join(table.lay_out([heading, *rows], coloured=1)) if rows else "Nothing yet.")


def from_journal(count: int) -> "list[Line]":
    """The latest notices that the journal's events have caused, the oldest first."""
    settings, receipts = home.settings(), Receipts()
    found: "dict[str, Notice]" = {}
    journal = View(presence.min_seconds(settings), skips_old_turns=False)

    def note_what_stands(event: Event) -> None:
        session = journal.tracker.session_of(event)
        if session:
            session.advance(session_time=event.time)
            for notice in filter(None, (session.banner, session.message)):
                found.setdefault(notice.id, notice)

    def note_outcome(event: Event, withheld: "Notice | None") -> None:
        receipts.feed(event)
        note_what_stands(event)
        if withheld:
            found[withheld.id] = withheld

    journal.update(before_each=note_what_stands, after_each=note_outcome)  # before, since an event may take one back
    standing = journal.tracker.snapshot(time.time()).notices
    latest = sorted({**standing, **found}.values(), key=lambda notice: notice.time)[-count:] if count else []
    return [_line(notice, Wording(settings), receipts, notice.id in standing) for notice in latest]


def _line(notice: Notice, wording: Wording, receipts: Receipts, stands: bool) -> Line:
    channels = [
        {"name": each.channel, "by": "host", "outcome": last_word(each.outcome, stands), "reason": each.reason}
        for each in ([] if notice.withheld else receipts.of(notice.id))
    ]
    about = {name: getattr(notice, name) for name in ("id", "time", "kind", "project", "agent", "host", "session")}
    outcome = delivery.SILENT if notice.withheld else RAISED
    title = wording.banner(notice.without_previews()).title
    return Line(title=title, outcome=outcome, reason=notice.withheld, channels=channels, **about)


def last_word(outcome: str, stands: bool) -> str:
    """The outcome on a host's channel. No receipt comes for a notice that no longer stands."""
    if outcome not in (delivery.HELD, delivery.SENDING):
        return outcome
    return delivery.HELD if stands else delivery.SILENT if outcome == delivery.HELD else delivery.UNCONFIRMED


def _shortened(title: str) -> str:
    """Leaves out the middle, since a title ends with what happened."""
    half = _MAX_TITLE // 2
    return title if len(title) <= _MAX_TITLE else f"{title[: half - 1]}…{title[-half:]}"


def _in_words(fate: "dict[str, str]") -> str:
    words = f"{fate['name']}{' by relay' * (fate['by'] == 'relay')}: {fate['outcome']}"
    return f"{words} ({fate['reason']})" if fate["reason"] else words


def _when(moment: float) -> str:
    local = time.localtime(max(0, moment))
    return time.strftime("%H:%M:%S" if local[:3] == time.localtime()[:3] else "%m-%d %H:%M", local)
