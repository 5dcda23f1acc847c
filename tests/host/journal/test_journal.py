"""The journal and its reader, under damage and over a long life."""

import errno
import os
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailbell.common import bare_os, home
from tailbell.core.events import Event
from tailbell.core.notices import DeskState
from tailbell.core.records import to_json
from tailbell.host import follower
from tailbell.host.jobs import poller
from tailbell.host.journal import reader, segment, writer

HOUR, DAY = 3600, 86400


class Clock:
    """Stands in for the `time` module, so that minutes pass at once."""

    def __init__(self):
        self.passed = 0.0

    def monotonic(self):
        return self.passed

    def time(self):
        return time.time() + self.passed


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (reader, follower, poller):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture(autouse=True)
def _empty_journal():
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    yield
    shutil.rmtree(home.JOURNAL, ignore_errors=True)


NOW = time.time()


def event(name, at=NOW, host=None):
    return Event(type="told", id=name, session=name, time=at, host=host or bare_os.hostname())


def segments():
    return sorted(Path(writer.SEGMENTS).iterdir())


def scribble(data):
    with segments()[-1].open("ab") as file:
        file.write(data)


def ids(journal_reader, woken=True):
    return [each.id for each in journal_reader.poll(woken)]


def watch(journal_reader, clock, seconds):
    """Polls as a follower does."""
    found = []
    for _ in range(int(seconds * 10)):
        clock.passed += 0.1
        found += ids(journal_reader, woken=False)
    return found


DAMAGE = {
    "torn line": b'\n{"id":"torn","type":"to',
    "NULs": b"\0" * 5000,
    "not UTF-8": b"\xff\xfe\n",
    "other JSON": b'[1]\n"x"\n{}\n{"id":7,"type":null}\n',
    "deep JSON": b'{"a":' * 10_000 + b"\n",
    "long line": b"x" * 2_000_000,
    "long line with an event at its end": b" " * segment.MAX_LINE_BYTES + to_json(event("inside")).encode() + b"\n",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_costs_no_other_event(damage):
    following = reader.Reader()
    writer.append(event("before"))
    scribble(damage)
    assert ids(following) == ["before"]
    writer.append(event("after"))
    assert ids(following) == ["after"]
    assert ids(reader.Reader()) == ["before", "after"]


def test_an_event_that_arrives_in_pieces_is_read_whole():
    writer.append(event("first"))
    following, found = reader.Reader(), []
    for byte in b"\n" + to_json(event("slow")).encode() + b"\n":
        scribble(bytes([byte]))
        found += ids(following)
    assert found == ["first", "slow"]


def test_nuls_that_nfs_shows_in_place_of_the_latest_event_are_read_again():
    writer.append(event("first"))
    size, following = segments()[0].stat().st_size, reader.Reader()
    scribble(b"\0" * 100)
    assert ids(following) == ["first"]
    os.truncate(segments()[0], size)
    writer.append(event("second"))
    assert ids(following) == ["second"]


_STEPS = st.one_of(
    st.tuples(st.sampled_from(["append", "append", "poll", "poll", "unlink", "delete folder"]), st.just(0)),
    st.tuples(st.sampled_from(["tear", "truncate"]), st.integers(1, 300)),
    st.tuples(st.just("garbage"), st.binary(max_size=100) | st.sampled_from([b"\n", b"\0" * 70_000, b"{", b'"'])),
)


@settings(max_examples=150)
@given(st.lists(_STEPS, max_size=25))
def test_whatever_happens_to_the_file_each_whole_event_is_read_once_and_in_order(steps):
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    following, records, found = reader.Reader(), {}, []
    for number, (step, argument) in enumerate([("append", 0), *steps, ("poll", 0)], start=100):
        path = next(Path(writer.SEGMENTS).glob("*"), None)
        if step in ("append", "tear"):
            new = event(f"e{number}", NOW // HOUR * HOUR + number)
            records[new.id] = b"\n" + to_json(new).encode() + b"\n"
            writer.append(new)
        if step == "poll":
            found += ids(following)
            content = path.read_bytes() if path else b""
            assert {name for name, record in records.items() if record in content} <= set(found)
        elif step == "delete folder":
            shutil.rmtree(home.JOURNAL, ignore_errors=True)
        elif step == "tear":
            os.truncate(segments()[0], segments()[0].stat().st_size - argument % len(records[new.id]))
        elif path and step == "truncate":
            os.truncate(path, max(0, path.stat().st_size - argument))
        elif path and step == "garbage":
            scribble(argument)
        elif path and step == "unlink":
            path.unlink()
    assert found == sorted(set(found) & records.keys())


def test_a_segment_made_anew_at_the_same_size_is_read():
    following = reader.Reader()
    writer.append(event("old", NOW // HOUR * HOUR + 1))
    assert ids(following) == ["old"]
    shutil.rmtree(home.JOURNAL)
    writer.append(event("new", NOW // HOUR * HOUR + 2))
    assert ids(following) == ["new"]


@pytest.mark.parametrize("call", ["open", "listdir", "stat", "fstat"])
@pytest.mark.parametrize("seconds", [0.1, 20])
def test_stale_handles_only_delay_an_event(monkeypatch, clock, call, seconds):
    """Raised here by a stand-in. tests/slow/test_nfs.py has real ones."""

    def stale(*_, **__):
        raise OSError(errno.ESTALE, "Stale file handle")

    following = reader.Reader()
    writer.append(event("before"))
    assert watch(following, clock, 3) == ["before"]
    writer.append(event("during"))
    with monkeypatch.context() as patch:
        patch.setattr(segment if call == "open" else os, call, stale, raising=False)
        found = watch(following, clock, seconds)
    assert found + watch(following, clock, 2 * seconds + 2) == ["during"]


@pytest.mark.parametrize("put_back", [2, 600, 3600, 9 * 3600])
def test_a_clock_that_is_put_back_past_the_full_hour_leaves_events_in_order(put_back):
    full_hour = time.time() // 3600 * 3600
    offsets = [-3600, 1, 1 - put_back, 5, 3700]
    for number, offset in enumerate(offsets):
        writer.append(event(str(number)).but(time=full_hour + offset))
    assert ids(reader.Reader()) == ["0", "1", "2", "3", "4"]


def test_no_event_goes_to_a_segment_that_readers_have_left_while_the_clock_was_far_ahead():
    writer.append(event("ahead", at=NOW + HOUR))
    os.utime(segments()[0], (NOW - 2 * HOUR,) * 2)
    writer.append(event("now"))
    assert len(segments()) == 2


def test_an_error_left_over_from_a_full_disk_does_not_fail_a_write_that_succeeded(monkeypatch):
    def write_and_complain(*arguments, write=home.write):
        write(*arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(home, "write", write_and_complain)
    writer.append(event("written"))
    assert ids(reader.Reader()) == ["written"]


def test_a_listing_that_skips_a_name_repeats_nothing(monkeypatch):
    following = reader.Reader()
    writer.append(event("once"))
    assert ids(following) == ["once"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", lambda _: [])
        assert ids(following) == []
    assert ids(following) == []


@pytest.mark.parametrize("host", [None, "newcomer"])
def test_a_writer_that_dies_before_it_touches_the_folder_is_still_heard(monkeypatch, clock, host):
    following = reader.Reader()
    writer.append(event("before"))
    os.utime(writer.SEGMENTS, (NOW - 9, NOW - 9))  # the kernel's clock may not tick before the next write
    assert watch(following, clock, 3) == ["before"]
    monkeypatch.setattr(writer.native, "utime", lambda _: None)
    writer.append(event("untold", host=host))
    assert watch(following, clock, 6) == ["untold"]


def test_a_steady_stream_does_not_put_off_the_second_look(monkeypatch, clock):
    """Where timestamps count whole seconds, only that look shows a second new segment."""
    writer.append(event("first"))
    os.utime(home.JOURNAL, (int(NOW), int(NOW)))
    following, drops, revalidate = reader.Reader(), [], bare_os.revalidate
    monkeypatch.setattr(bare_os, "revalidate", lambda path, **drop: drops.extend(drop) or revalidate(path))
    for _ in range(30):
        clock.passed += 0.1
        ids(following)
    assert len(drops) == 2


def test_a_busy_nodes_event_comes_first_and_the_others_at_the_next_look(clock):
    following = reader.Reader()
    for host in "abcde":
        writer.append(event("old", host=host))
    watch(following, clock, 1)
    for name, at, host in (("quiet", NOW, "a"), ("busy", NOW, "e"), ("newer", NOW + HOUR, "a")):
        writer.append(event(name, at, host))
    os.utime(home.JOURNAL, (NOW, int(NOW) + 0.5))
    assert watch(following, clock, 0.1) == ["busy"]
    assert watch(following, clock, 0.1) == ["quiet", "newer"]


def test_no_two_nodes_write_one_file_even_about_one_job(monkeypatch):
    for node in ("login1", "login2"):
        monkeypatch.setattr(bare_os, "hostname", lambda name=node: name)
        writer.append(event(node, host="login1").but(session="job"))
    assert len(segments()) == 2
    assert ids(reader.Reader(like=Event(host="login1", session="job"))) == ["login1", "login2"]


def test_a_node_whose_clock_is_far_ahead_prunes_nothing_young():
    writer.append(event("young", NOW - DAY))
    writer.append(event("ahead", NOW + 400 * DAY))
    assert ids(reader.Reader()) == ["young", "ahead"]


def test_a_backlog_is_pruned_a_little_at_a_time_and_strangers_are_left():
    writer.append(event("first"))
    for number in range(250):
        Path(writer.SEGMENTS, f"0000001.node{number}.jsonl").touch()
    stranger = Path(writer.SEGMENTS, ".nfs000123")
    stranger.touch()
    counts = []
    for number in range(3):
        writer.append(event("next", host=f"node{number}"))
        counts.append(len(list(Path(writer.SEGMENTS).glob("0000001.*"))))
    assert counts == [150, 50, 0]
    assert stranger.exists()


def live_through(days, nodes_a_day):
    """Each node writes once a day, at a time of its own, until now."""
    for day in range(days, 0, -1):
        for node in range(nodes_a_day):
            writer.append(event(f"{day}-{node}", NOW - day * DAY + node * DAY / nodes_a_day, f"node{node}"))


def test_pruning_keeps_eight_days():
    live_through(days=30, nodes_a_day=24)
    assert 8 * 24 <= len(segments()) <= 8 * 24 + 2


@pytest.mark.system
def test_pruning_keeps_up_with_a_thousand_nodes_a_day():
    for day in range(9, 1, -1):
        plant(day)
    live_through(days=1, nodes_a_day=1000)
    assert 8000 <= len(segments()) <= 8000 + 1000 / 24 + 1


def plant(days_ago):
    """A day's segments of a thousand nodes, as they would have been left."""
    home.make_folder(writer.SEGMENTS)
    for node in range(1000):
        at = NOW - days_ago * DAY + node * DAY / 1000
        path = Path(writer.SEGMENTS, f"{int(at // HOUR):07d}.node{node}.jsonl")
        path.write_text(f"\n{to_json(event(f'{days_ago}-{node}', at, f'node{node}'))}\n")
        os.utime(path, (at, at))


_counting = SimpleNamespace(cost=None)


def _count(name, arguments):
    if _counting.cost is not None and name in ("open", "os.listdir", "os.scandir"):
        _counting.cost += 1000 if name != "open" and arguments[0] == writer.SEGMENTS else 1


sys.addaudithook(_count)


def idle_cost(clock):
    """Opens and listings in two idle minutes. To list the segments counts a thousand times."""
    following = follower.Follower(DeskState(), follower.hello())
    try:
        for tick in range(1300):
            _counting.cost = 0 if tick == 100 else _counting.cost
            clock.passed += 0.1
            following.look()
        return _counting.cost
    finally:
        _counting.cost = None
        following.close()


@pytest.mark.system
def test_after_a_month_of_a_thousand_nodes_an_idle_follower_costs_what_it_did(clock):
    """A month leaves eight days' segments, as the tests of pruning show."""
    writer.append(event("day one"))
    day_one = idle_cost(clock)
    for day in range(8, 0, -1):
        plant(day)
    Path(writer.SEGMENTS, "0000001.unreadable.jsonl").mkdir()
    assert 1200 <= day_one <= idle_cost(clock) <= 1.2 * day_one
