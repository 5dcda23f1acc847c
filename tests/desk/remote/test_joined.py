"""A real follower, link and listener, joined in memory and on a clock that the test turns."""

import contextlib
import json
import shutil
import threading
import time

import pytest

from tailbell.common import bare_os, home
from tailbell.core import wire
from tailbell.core.delivery import Candidate
from tailbell.core.errors import TailbellError
from tailbell.core.events import Event, Receipt
from tailbell.core.notices import DeskState
from tailbell.core.outlet import Outlet
from tailbell.core.settings import Settings
from tailbell.desk import paths
from tailbell.desk.homes import Claimant, Homes
from tailbell.desk.listener import relay
from tailbell.desk.listener.loop import Listener
from tailbell.desk.listener.store import Store
from tailbell.desk.remote import requests
from tailbell.desk.remote.link import Link
from tailbell.desk.transport import Desk, Feed
from tailbell.host import follower
from tailbell.host.journal import writer
from tailbell.host.link import visibility
from tests.rigs.waiting import until


@pytest.fixture(autouse=True)
def _empty_journal():
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    yield
    shutil.rmtree(home.JOURNAL, ignore_errors=True)


@pytest.fixture
def selected(monkeypatch):
    """The sessions whose panes the follower has selected."""
    sessions = []
    monkeypatch.setattr(visibility, "select", lambda session: sessions.append(session.session) or wire.done())
    return sessions


def record(type_, session="heron", **fields):
    event = Event(type=type_, id=home.new_id(), agent="claude", session=session, host=bare_os.hostname(), **fields)
    writer.append(event.but(time=time.time(), project=session, place={"TERM": "xterm"}))
    return event.id


class Pair:
    """Both ends of a link, and the stream between them. Nothing moves until the test says so."""

    def __init__(self, desk=None):
        """Without a listener's `desk`, it takes the link's feeds itself."""
        self._has_listener = desk is not None
        self.now, self.is_ended = 0.0, False
        self.to_follower, self.to_listener, self.feed = [], [], None
        self.desk = desk or Desk(Settings("", {}), [], DeskState())
        self.link = Link(self.desk, "cluster", self, lambda: self.now)
        self.follower = follower.Conversation(self.to_listener.append, lambda: self.now)

    def write(self, data):
        self.to_follower.append(data)

    def end(self):
        self.is_ended = True

    def exchange(self):
        """One round trip, a byte at a time, since a stream may be cut anywhere."""
        self.link.tick()
        for byte in self._take(self.to_follower):
            self.follower.receive(bytes([byte]))
        self.follower.tick()
        for byte in self._take(self.to_listener):
            self.link.receive(bytes([byte]))
        while not (self._has_listener or self.desk.inbox.empty()):
            if isinstance(news := self.desk.inbox.get(), Feed):
                self.feed = news

    def until(self, condition):
        return until(lambda: self.exchange() or ((self.feed or self._has_listener) and condition()))

    def sent(self):
        """What the link has to say now. The follower does not get it."""
        self.link.tick()
        return [json.loads(line) for line in self._take(self.to_follower).splitlines()]

    @staticmethod
    def _take(lines):
        data = b"".join(lines)
        lines.clear()
        return data


@pytest.fixture
def pair():
    pair = Pair()
    yield pair
    pair.follower.close()


@pytest.fixture
def prompt(pair):
    """The id of a prompt that has crossed the link."""
    notice_id = record("blocked", kind="permission")
    pair.until(lambda: notice_id in pair.feed.snapshot.notices)
    return notice_id


def test_a_request_is_carried_out_once_and_acknowledged(pair, prompt, selected):
    (activity,) = pair.feed.snapshot.activities
    asked = [wire.GoTo(notice=prompt), wire.GoTo(notice="unknown"), wire.GoTo(activity=activity)]
    replies = [pair.feed.request(request) for request in asked]
    assert not any(reply.done() for reply in replies)
    pair.exchange()
    pair.exchange()
    outcomes = [(reply.result(0).outcome, reply.result(0).reason) for reply in replies]
    assert outcomes == [("done", ""), ("refused", "the session is gone"), ("done", "")]
    assert selected == ["heron", "heron"]


def test_a_session_outside_tmux_is_refused_with_that_reason(pair, prompt):
    reply = pair.feed.request(wire.GoTo(notice=prompt))
    pair.exchange()
    assert (reply.result(0).outcome, reply.result(0).reason) == ("refused", "it does not run in tmux")


def test_a_request_without_a_reply_is_unconfirmed_and_one_that_never_left_is_never_sent(pair, prompt, monkeypatch):
    monkeypatch.setattr(requests, "REPLY_SECONDS", 0.2)
    sent = pair.feed.request(wire.GoTo(notice=prompt))
    assert pair.sent() == [{"go": {"id": 1, "notice": prompt}}]
    unsent = pair.feed.request(wire.GoTo(notice=prompt))
    assert (sent.result(20).outcome, unsent.result(20).outcome) == ("unconfirmed", "refused")
    assert pair.sent() == []
    pair.link.receive(wire.line(wire.done().but(id=1)))
    assert sent.result().outcome == "unconfirmed"


def test_requests_end_with_their_link():
    link = requests.Requests(wake_sender=lambda: None)
    sent = link.make(wire.GoTo())
    link.take_unsent()
    unsent = link.make(wire.GoTo())
    link.close()
    outcomes = [each.result(0).outcome for each in (sent, unsent, link.make(wire.GoTo()))]
    assert (outcomes, link.take_unsent()) == (["unconfirmed", "refused", "refused"], [])


def test_a_reply_is_data(pair, prompt):
    reply = pair.feed.request(wire.GoTo(notice=prompt))
    pair.sent()
    pair.link.receive(b'{"reply": {"id": 7, "outcome": "done"}}\n{"reply": 1}\n')
    assert not reply.done()
    pair.link.receive(
        b'{"reply": {"id": 1, "outcome": "new", "reason": "\\u001b[2Jno", "result": {"a": "b", "c": 1}}}\n'
    )
    assert reply.result(0) == wire.Reply(id=1, outcome="unconfirmed", reason="[2Jno", result={"a": "b"})


def test_the_desks_state_goes_at_each_change_and_as_a_ping(pair, prompt):
    pair.now += wire.PING_SECONDS - 1
    assert pair.sent() == []
    pair.now += 1
    assert pair.sent() == [{"desk": {}}]
    pair.desk.state = DeskState(quiet=True)
    assert pair.sent() == [{"desk": {"quiet": True}}]


def test_pings_keep_both_ends_alive_and_silence_ends_both(pair, prompt):
    for _ in range(20):
        pair.now += wire.PING_SECONDS
        pair.exchange()
    assert (pair.is_ended, pair.follower.has_lapsed()) == (False, False)
    pair.now += wire.LEASE_SECONDS + 1
    assert pair.sent() == []
    assert (pair.is_ended, pair.follower.has_lapsed()) == (True, True)


def test_a_follower_that_lists_no_requests_is_sent_none(pair):
    pair.to_listener[:] = [b'{"hello": {"protocol": 1, "version": "0.1.0", "home": "h"}}\n']
    pair.until(lambda: True)
    by_notice, by_activity = (pair.feed.request(each) for each in (wire.GoTo(notice="n"), wire.GoTo(activity="a")))
    assert pair.sent() == [{"return_to": "n"}]
    assert (by_notice.result(0).outcome, by_activity.result(0).outcome) == ("unconfirmed", "refused")
    assert "tailbell install cluster" in by_activity.result().reason


def test_the_click_of_a_listener_that_makes_no_requests_still_selects(pair, prompt, selected):
    pair.follower.receive(json.dumps({"return_to": prompt}).encode() + b"\n")
    assert (selected, pair.to_listener) == (["heron"], [])


def test_a_follower_whose_home_is_away_does_not_pass_for_another_home(monkeypatch):
    follower.hello()
    monkeypatch.setattr(home, "KEY", home.ROOT + "/away/key")
    monkeypatch.setattr(home, "digest", lambda _: "remembered")
    with pytest.raises(TailbellError, match="cannot be reached"):
        follower.hello()


class Screen(Outlet):
    def __init__(self):
        self.rung, self.standing = [], set()

    def show(self, banner):
        self.rung.append(banner.notice.project)
        self.standing.add(banner.notice.id)
        return banner.notice.id

    def withdraw(self, handle):
        self.standing.discard(handle)


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    with contextlib.closing(Store()) as store:
        listener = Listener(Settings("", {}), [], store, only_link=None)
        listener.screen = Screen()
        thread = threading.Thread(target=listener.run, args=(lambda: contextlib.nullcontext(listener.screen), {}))
        thread.start()
        yield listener
        listener.desk.stopping.set()
        thread.join()
    shutil.rmtree(paths.STATE)


def test_a_prompt_rings_is_clicked_and_is_withdrawn_over_a_link_that_is_cut_meanwhile(listener, selected):
    screen, pair = listener.screen, Pair(listener.desk)
    answered, stays = (record("blocked", name, kind="permission") for name in ("answered", "stays"))
    pair.until(lambda: screen.standing == {answered, stays})
    listener.on_click(stays)
    assert pair.until(lambda: selected) == ["stays"]

    record("answered", "answered")
    new = record("blocked", "new", kind="question")
    until(lambda: pair.follower.tick() or new.encode() in b"".join(pair.to_listener))
    pair.link.receive(b"".join(pair.to_listener)[:-10])  # it is cut before the snapshot's end
    pair.link.close()
    pair.follower.close()

    pair = Pair(listener.desk)
    pair.until(lambda: screen.standing == {stays, new})
    assert sorted(screen.rung) == ["answered", "new", "stays"]
    pair.follower.close()


def test_a_home_is_known_by_its_mark_even_if_the_listener_was_ended_before_it_stored_anything():
    def claim(link, **hello):
        return Homes({}).claim(Claimant(link, wire.Hello(home="disk", **hello), request=None))[0]

    original = claim("original", mark="first", marks="first")
    assert claim("clone", mark="second", marks="second") != original
    assert claim("node", mark="third", marks="first third") == original


def test_a_relay_shows_at_once_that_it_is_awake_when_a_push_has_failed(pair, prompt):
    pair.desk.state = DeskState(relays="ntfy")
    pair.exchange()
    assert pair.sent() == []
    record("delivered", receipts=[Receipt(notice=prompt, channel="ntfy", outcome="sending", reason="try 1 failed")])
    pair.until(lambda: pair.feed.snapshot.notices[prompt].receipts)
    assert [list(line) for line in pair.sent()] == [["desk"]]
    assert pair.sent() == []


@pytest.mark.parametrize("is_first_release", [False, True])
def test_nothing_is_relayed_for_a_follower_that_sends_no_receipts(monkeypatch, is_first_release):
    if is_first_release:
        monkeypatch.setattr(wire, "hello", lambda: wire.Hello(protocol=1, version="0.1.0"))
    pair, notice_id = Pair(), record("blocked", kind="permission")
    with contextlib.closing(pair.follower):
        notice = pair.until(lambda: pair.feed.snapshot.notices.get(notice_id))
    verdict = relay._HostFirst("ntfy").objection(Candidate(notice, 0.0), pair.feed)
    assert (verdict and verdict.outcome) == ("silent" if is_first_release else None)
