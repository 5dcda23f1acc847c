"""Rule 9 and the router's memory, on a fake clock with a real database."""

import pytest

from tailbell.core.delivery import SCREEN, Person, Policy
from tailbell.core.errors import UndeliveredError
from tailbell.core.notices import Notice, Snapshot
from tailbell.core.outlet import Outlet
from tailbell.core.settings import Settings
from tailbell.core.wording import Wording
from tailbell.desk import paths
from tailbell.desk.listener import store
from tailbell.desk.listener.ringer import Ringer, Route
from tailbell.desk.transport import Feed

HOST_CLOCK = -240  # minutes apart from the laptop's


class Desk(Outlet):
    def __init__(self):
        self.now, self.rung, self.on_screen = 1e6, [], {}
        self.hold = self.fault = None
        self.redrawn, self.is_disturbable = [], True
        self.store = None
        self.restart()

    def restart(self, config="", name=SCREEN):
        if self.store:
            self.store.close()
        self.store, settings = store.Store(), Settings(config, {})
        route = Route(name, Policy(SCREEN, settings), Wording(settings), lambda: Person(quiet=self.hold or ""))
        self.ringer = Ringer(self, route, self.store, lambda: self.now)

    def show(self, banner):
        if self.fault:
            raise UndeliveredError(self.fault)
        self.rung.append(banner)
        self.on_screen[banner.notice.id] = banner
        return banner.notice.id

    def redraw(self, handle, banner):
        if self.fault:
            raise UndeliveredError(self.fault)
        self.redrawn.append(banner)
        self.on_screen[handle] = banner
        return handle

    def is_muffled(self, handle):
        return not self.is_disturbable

    def withdraw(self, handle):
        del self.on_screen[handle]

    def notice(self, name, kind="done", age=0, **fields):
        return Notice(id=name, kind=kind, project=name, time=self.now + HOST_CLOCK - age, **fields)

    def stands(self, *notices, home="a", after_gap=False, first_start=False):
        snapshot = Snapshot({each.id: each for each in notices}, {}, self.now + HOST_CLOCK, after_gap or first_start)
        self.ringer.update(Feed(home, home, snapshot), first_start)

    def wait(self, seconds):
        for _ in range(int(seconds * 2)):
            self.now += 0.5
            self.ringer.tick()

    @property
    def titles(self):
        return [banner.title for banner in self.rung]

    def outcome(self, name):
        return self.store.entry(name).outcome, self.store.entry(name).reason


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "DATABASE", tmp_path / "history.sqlite")
    desk = Desk()
    yield desk
    desk.store.close()


def test_a_restart_repeats_nothing_and_withdraws_what_was_answered_meanwhile(desk):
    first, second = desk.notice("first", "question"), desk.notice("second", "question")
    desk.stands(first, second)
    desk.restart()
    desk.stands(second, after_gap=True)
    assert len(desk.rung) == 2
    assert list(desk.on_screen) == ["second"]


def test_a_notice_that_comes_by_two_ways_rings_once_and_goes_with_the_first_word(desk):
    notice = desk.notice("heron", "permission")
    desk.stands(notice, home="ssh")
    desk.stands(notice, home="ntfy")
    desk.stands(home="ntfy")
    desk.stands(notice, home="ssh", after_gap=True)
    assert (len(desk.rung), desk.on_screen) == (1, {})


def test_after_a_gap_old_finishes_become_one_summary_which_goes_with_the_last_of_them(desk):
    old = [desk.notice("heron", age=301), desk.notice("swift", "error", age=9000)]
    young = [desk.notice("wren", age=299), desk.notice("kite", "question", age=6 * 86400)]
    desk.stands(*old, *young, desk.notice("owl", "idle", age=400), after_gap=True)
    assert desk.titles == ["kite: has a question", "wren: done", "1 finished, 1 failed"]
    assert desk.rung[-1].body == "swift, heron"

    desk.restart()
    desk.stands(old[0], after_gap=True)
    assert [banner.notice.kind for banner in desk.on_screen.values()] == ["info"]
    desk.stands()
    assert (len(desk.rung), desk.on_screen) == (3, {})


def test_a_first_start_shows_only_open_prompts(desk):
    desk.stands(desk.notice("heron", age=1), desk.notice("kite", "permission", age=5000), first_start=True)
    desk.wait(20)
    assert desk.titles == ["kite: needs your permission"]


def test_five_finishes_ring_singly_and_forty_at_once_become_one_summary(desk):
    five = [desk.notice(f"five{n}") for n in range(5)]
    desk.stands(*five)
    desk.wait(11)
    desk.stands(*five, *(desk.notice(f"run{n}") for n in range(40)), desk.notice("kite", "question"))
    assert desk.titles[5:] == ["kite: has a question"]
    desk.wait(30)
    assert desk.titles[6:] == ["40 finished"]
    assert desk.rung[-1].body.endswith("run7, and 32 more")
    assert len(desk.on_screen) == 7


def test_a_trickle_of_finishes_ends_as_one_summary_that_counts_them_all(desk):
    notices = []
    for number in range(50):
        notices.append(desk.notice(f"run{number}"))
        desk.stands(*notices)
        desk.wait(0.5)
    desk.wait(20)
    assert [banner.title for banner in desk.on_screen.values()] == ["50 finished"]
    assert len(desk.rung) <= 5 + 3


def test_when_a_mute_ends_what_still_stands_rings(desk):
    desk.hold = "muted"
    waiting = desk.notice("waiting", "question")
    desk.stands(waiting, desk.notice("answered", "question"), finished := desk.notice("finished"))
    desk.stands(waiting, finished)
    desk.restart()
    desk.stands(waiting, finished, after_gap=True)
    assert desk.outcome("waiting") == ("held", "muted")
    desk.hold = None
    desk.wait(1)
    assert desk.titles == ["waiting: has a question", "finished: done"]
    assert desk.outcome("answered") == ("silent", "muted")


def test_after_a_long_mute_finishes_come_as_after_any_gap(desk):
    desk.hold = "quiet hours"
    old = [desk.notice("heron"), desk.notice("swift", "error"), desk.notice("owl", "idle")]
    desk.stands(*old, message := desk.notice("kite", "info", text="built"))
    desk.wait(400)
    desk.stands(*old, message, desk.notice("wren"))
    desk.hold = None
    desk.wait(1)
    assert desk.titles == ["kite: built", "wren: done", "1 finished, 1 failed"]


@pytest.mark.parametrize("restarts", [False, True])
def test_what_do_not_disturb_hid_rings_when_it_ends_if_it_still_stands(desk, restarts):
    desk.is_disturbable = False
    standing = [desk.notice("heron"), desk.notice("swift", "error"), desk.notice("kite", "question")]
    desk.stands(*standing, desk.notice("answered", "question"))
    desk.wait(400)
    if restarts:
        desk.restart()
    desk.stands(*standing, after_gap=restarts)
    desk.wait(10)
    assert (len(desk.rung), desk.outcome("kite")) == (4, ("held", "Do Not Disturb"))
    desk.is_disturbable = True
    desk.wait(10)
    assert desk.titles[4:] == ["kite: has a question", "1 finished, 1 failed"]
    assert list(desk.on_screen.values()) == desk.rung[4:]
    assert desk.outcome("kite") == ("rang", "")


def test_a_burst_that_do_not_disturb_hid_rings_as_one_summary(desk):
    desk.is_disturbable = False
    notices = []
    for number in range(9):
        notices.append(desk.notice(f"run{number}"))
        desk.stands(*notices)
    desk.wait(30)
    hidden = len(desk.rung)
    desk.is_disturbable = True
    desk.wait(30)
    assert desk.titles[hidden:] == [banner.title for banner in desk.on_screen.values()] == ["9 finished"]
    assert not desk.rung[-1].notice.silent


def test_a_burst_of_messages_becomes_a_summary_and_prompts_go_singly(desk):
    prompts = [desk.notice(f"ask{n}", "permission") for n in range(8)]
    desk.stands(*(desk.notice(f"task{n}", "info", text="built") for n in range(80)), *prompts)
    desk.wait(30)
    assert desk.titles == [*(f"ask{n}: needs your permission" for n in range(8)), "80 messages"]


def test_a_channels_summary_counts_only_what_it_has_not_sent_singly(desk):
    desk.restart(name="ntfy")
    notices = []
    for number in range(14):
        notices.append(desk.notice(f"task{number}", "info", text="built"))
        desk.stands(*notices)
    desk.wait(30)
    assert desk.titles == [*(f"task{number}: built" for number in range(5)), "9 messages"]


def test_a_title_that_shows_a_preview_is_stored_without_it(desk):
    desk.restart("TAILBELL_TITLE={project}: {body}")
    prompt = desk.notice("heron", "permission", tool="Read", preview="CANARY")
    desk.stands(prompt, desk.notice("egret", age=3600, topic="CANARY"), after_gap=True)
    desk.stands(prompt.but(tool="Bash"))
    assert ["CANARY" in banner.title for banner in desk.rung + desk.redrawn] == [True] * 3
    assert desk.store.entry("heron").title == "heron: Bash"
    assert b"CANARY" not in paths.DATABASE.read_bytes()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_banner_whose_words_change_is_redrawn_once_and_without_sound(desk, restarts):
    prompt = desk.notice("heron", "permission", tool="Read")
    desk.stands(prompt)
    desk.stands(prompt.but(in_view=True))
    if restarts:
        desk.restart()
    for _ in range(2):
        desk.stands(prompt.but(tool="Bash"), after_gap=restarts)
    desk.stands(prompt.but(tool=""), home="ntfy")  # which is told less
    (redrawn,) = desk.redrawn
    assert (len(desk.rung), redrawn.notice.silent, redrawn.body) == (1, True, "Bash")


def test_a_dismissed_banner_is_not_brought_back_by_new_words(desk):
    desk.stands(prompt := desk.notice("heron", "permission", tool="Read"))
    assert desk.ringer.dismiss() == 1
    desk.stands(prompt.but(tool="Bash"))
    assert (desk.on_screen, desk.redrawn) == ({}, [])


def test_a_prompt_says_that_it_may_be_stale_until_its_link_is_back(desk):
    standing = desk.notice("heron", "permission", tool="Read"), desk.notice("wren")
    desk.stands(*standing)
    desk.ringer.drop_held("a")
    desk.ringer.mark_stale("a")
    desk.stands(*standing, after_gap=True)
    assert [banner.body for banner in desk.redrawn] == ["No link: this may be stale · Read", "Read"]
    assert len(desk.rung) == 2


def test_what_a_backend_refused_is_tried_again_and_never_recorded_as_rung(desk):
    desk.fault = "no daemon"
    desk.stands(desk.notice("heron"), desk.notice("kite", "question"))
    desk.wait(400)
    assert desk.outcome("heron") == ("held", "no daemon")
    desk.fault = None
    desk.wait(4)
    assert desk.titles == ["kite: has a question", "heron: done"]
    assert desk.outcome("heron") == ("summarised", "")


def test_kinds_that_are_not_wanted_stay_silent(desk):
    desk.restart("TAILBELL_KINDS=question")
    desk.stands(desk.notice("heron"))
    assert (desk.rung, desk.outcome("heron")) == ([], ("silent", "not in TAILBELL_KINDS"))


def test_the_history_is_bounded_but_never_forgets_what_stands(desk, monkeypatch):
    monkeypatch.setattr(store, "MAX_HISTORY", 10)
    waiting = desk.notice("waiting", "question")
    for number in range(30):
        desk.stands(waiting, desk.notice(f"short{number}", withheld="short turn"))
        desk.wait(1)
    desk.store.prune()
    assert [entry.id for entry in desk.store.latest(99)] == ["waiting", *(f"short{n}" for n in range(20, 30))]


def test_a_prompt_held_over_a_sleep_rings_only_if_it_still_stands_afterwards(desk):
    desk.hold = "quiet hours"
    waiting, answered = desk.notice("waiting", "question"), desk.notice("answered", "question")
    desk.stands(waiting, answered)
    desk.ringer.drop_held()
    desk.hold = None
    desk.wait(5)
    assert desk.rung == []
    desk.stands(waiting, after_gap=True)
    assert (desk.titles, desk.outcome("answered")) == (["waiting: has a question"], ("silent", "quiet hours"))


def test_many_old_messages_become_one_summary(desk):
    desk.stands(*(desk.notice(f"p{n}", "info", age=900, text="built") for n in range(12)), after_gap=True)
    assert desk.titles == ["12 messages"]


def test_an_outage_that_began_in_quiet_hours_is_announced_after_them(desk):
    desk.restart("TAILBELL_KINDS=question")
    desk.hold = "quiet hours"
    outage = desk.notice("outage", "info", host="cluster", silent=True)
    desk.stands(outage, home="outages")
    desk.wait(900)
    desk.ringer.drop_held()  # the laptop slept
    desk.stands(outage, home="outages")
    desk.hold = None
    desk.wait(1)
    assert desk.titles == ["No link to cluster"]
    assert desk.rung[0].stays


def test_a_prompt_that_still_waits_rings_again_unless_muted_dismissed_or_out_of_reach(desk):
    desk.restart("TAILBELL_REMIND=1m")
    prompt = desk.notice("ask", "permission")
    desk.stands(prompt, desk.notice("finish"))
    desk.wait(59)
    assert len(desk.rung) == 2
    desk.wait(62)
    assert [(each.notice.id, each.notice.silent) for each in desk.rung[2:]] == [("ask", False)] * 2

    desk.hold = "muted"
    desk.wait(300)
    assert (len(desk.rung), "ask" in desk.on_screen) == (4, True)
    desk.hold = None
    desk.wait(1)
    assert len(desk.rung) == 5
    desk.ringer.drop_held("a")
    desk.wait(300)
    assert len(desk.rung) == 5
    desk.stands(prompt)
    desk.wait(1)
    assert len(desk.rung) == 6
    desk.ringer.dismiss()
    desk.wait(300)
    assert (len(desk.rung), desk.ringer.is_waiting) == (6, False)


def test_a_redraw_that_fails_is_tried_again_for_as_long_as_its_notice_stands(desk):
    kept, answered = (desk.notice(name, "permission", tool="Read") for name in ("heron", "wren"))
    desk.stands(kept, answered)
    desk.fault = "the daemon is frozen"
    desk.stands(kept.but(tool="Bash"), answered.but(tool="Bash"))
    desk.wait(10)
    desk.stands(kept.but(tool="Bash"))
    desk.fault = None
    desk.wait(10)
    assert [(banner.notice.id, banner.body) for banner in desk.redrawn] == [("heron", "Bash")]
    assert (len(desk.rung), desk.ringer.is_waiting) == (2, False)
