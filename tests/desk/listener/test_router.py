"""Several outlets, each in its own thread."""

import threading
from contextlib import closing, nullcontext

import pytest

from tailbell.core.delivery import SCREEN, Person, Policy
from tailbell.core.notices import Notice, Snapshot
from tailbell.core.outlet import Outlet
from tailbell.core.settings import Settings
from tailbell.core.wording import Wording
from tailbell.desk import paths
from tailbell.desk.listener import router
from tailbell.desk.listener.ringer import Route
from tailbell.desk.listener.store import Store
from tailbell.desk.transport import Feed
from tests.rigs.waiting import until


class Lamp(Outlet):
    def __init__(self, name):
        self.name, self.calls, self.is_free = name, [], threading.Event()
        self.is_free.set()

    def show(self, banner):
        self.calls.append(f"show {banner.notice.id}")
        self.is_free.wait()
        return f"{self.name}/{banner.notice.id}"

    def withdraw(self, handle):
        self.calls.append(f"withdraw {handle}")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "DATABASE", tmp_path / "history.sqlite")
    with closing(Store()) as store:
        yield store


def feed(*ids):
    return Feed("link", "home", Snapshot({each: Notice(id=each, kind="question") for each in ids}, {}, 0.0))


def test_a_slow_outlet_delays_no_other_and_skips_what_is_gone_by_then(store, monkeypatch):
    settings, crashes, (quick, slow) = Settings("", {}), [], (Lamp("quick"), Lamp("slow"))
    slow.is_free.clear()
    outlets = router.Router(store, crashes.append)
    for lamp in (slow, quick):
        route = Route(lamp.name, Policy(SCREEN, settings), Wording(settings), Person)
        outlets.add(route, lambda lamp=lamp: nullcontext(lamp))
    for calls, standing in enumerate([["a"], ["a", "b"], ["a"], ["a", "c"], ["c"]], 1):
        outlets.update(feed(*standing))
        until(lambda calls=calls: len(quick.calls) == calls and slow.calls)
    assert quick.calls == ["show a", "show b", "withdraw quick/b", "show c", "withdraw quick/a"]
    monkeypatch.setattr(router, "_STUCK_SECONDS", 0.0)
    until(lambda: outlets.stuck() == ["slow"])

    slow.is_free.set()
    until(lambda: slow.calls == ["show a", "withdraw slow/a", "show c"])
    outlets.close(20)
    assert [store.entry("c", lamp.name).handle for lamp in (quick, slow)] == ["quick/c", "slow/c"]
    assert crashes == []
