"""A reader that starts from the journal's summary sees what one that reads it all does."""

import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailbell.common import bare_os, home
from tailbell.core.events import Event
from tailbell.host.journal import summary, writer
from tailbell.host.journal.view import View
from tests.core.test_rules import histories

NOW = time.time()


@pytest.fixture(autouse=True)
def _short_summaries(monkeypatch):
    monkeypatch.setattr(summary, "_WORTH_SAVING", 1)
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    yield
    shutil.rmtree(home.JOURNAL, ignore_errors=True)


def append(name, type_, **fields):
    about = {"session": "k7", "project": "heron", "host": bare_os.hostname(), "time": NOW}
    writer.append(Event(id=name, type=type_, **about | fields))


def read(**options):
    """The ids that were read, what stands, and each session's state."""
    view, ids = View(**options), []
    view.update(before_each=lambda event: ids.append(event.id))
    snapshot = view.tracker.snapshot(NOW + 100)
    standing = {key: notice.kind for key, notice in snapshot.notices.items() if not notice.withheld}
    return ids, standing, sorted((each.session, each.state, each.name) for each in snapshot.activities.values())


@settings(max_examples=40)
@given(histories(), st.data())
def test_it_changes_nothing_wherever_it_was_made(history, data):
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    cut = data.draw(st.integers(0, len(history)))
    for number, event in enumerate(history):
        if number == cut:
            read()
        writer.append(event.but(time=NOW - 2000 + event.time, host=bare_os.hostname(), guess=False))
    assert read()[1:] == read(skips_old_turns=False)[1:]


def test_earlier_turns_and_sessions_that_are_over_are_not_read_again():
    append("named", "started", given_name="fix")
    for name, type_ in [("1", "stopped"), ("prompt", "started"), ("ask", "blocked")]:
        append(name, type_)
    append("2", "started", session="over", time=NOW - 4000)
    append("3", "ended", session="over", time=NOW - 4000)
    _, *whole = read()
    append("new", "started", session="m2")
    ids, standing, sessions = read()
    assert (ids, standing, sessions[0]) == (["prompt", "ask", "new"], whole[0], ("k7", "waiting", "fix"))


def test_a_very_long_turn_is_kept_short():
    append("prompt", "started", time=NOW - 90)
    for number in range(300):
        append(f"ask{number}", "blocked")
        append(f"answer{number}", "answered")
    append("stop", "stopped")
    read()
    ids, standing, _ = read()
    assert (len(ids) <= 201, standing) == (True, {"stop": "done"})


def test_a_segment_that_grew_after_the_summary_is_read_however_old_it_is_now():
    append("prompt", "started")
    read()
    append("ask", "blocked")
    os.utime(home.JOURNAL, (NOW + 9000,) * 2)
    assert read()[1] == {"ask": "question"}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9].rpartition(b"\n")[0], lambda data: data.replace(b"[", b'["x",')]
)
def test_a_damaged_summary_only_costs_time(damage):
    append("prompt", "started")
    append("ask", "blocked")
    whole, file = read(), Path(writer.SUMMARY)
    file.write_bytes(damage(file.read_bytes()))
    assert read() == whole


def test_it_does_not_outlive_its_segments_or_its_day():
    append("ask", "blocked")
    read()
    shutil.rmtree(writer.SEGMENTS)
    assert read() == ([], {}, [])
    os.utime(writer.SUMMARY, (NOW - 25 * 3600,) * 2)
    append("next", "started")
    assert not os.path.exists(writer.SUMMARY)


def test_a_prompt_that_opened_before_its_turn_was_noticed_is_kept():
    append("ask", "blocked")
    append("noticed", "started", guess=True)
    assert read()[1] == read()[1] == {"ask": "question"}
