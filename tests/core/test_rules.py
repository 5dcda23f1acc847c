"""The ringing rules of docs/ringing.md, on a fake clock."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailbell.core import events
from tailbell.core.events import Event
from tailbell.core.tracker import KEEP_SECONDS, MAX_SESSIONS, Tracker
from tests.rigs.replay import rings

_ids = itertools.count()


def at(time, type_, **fields):
    about = {"agent": "any", "session": "k7", "host": "login4", "project": "heron"}
    return Event(id=str(next(_ids)), time=time, type=type_, **about | fields)


def prompt(time, **fields):
    return at(time, events.STARTED, **fields)


def follow_up(time):
    return at(time, events.STARTED, follow_up=True)


def stop(time, **fields):
    return at(time, events.STOPPED, **fields)


def ask(time, call="a", kind="permission", **fields):
    return at(time, events.BLOCKED, kind=kind, call=call, **fields)


def answer(time, call="a", **fields):
    return at(time, events.ANSWERED, call=call, **fields)


def timeline(*played):
    return [(notice.kind, shown, gone) for notice, shown, gone in rings(played, 60)]


def notices(*played):
    return [notice for notice, _, _ in rings(played, 60)]


def reasons(*played):
    tracker = Tracker(60)
    for event in played:
        tracker.feed(event, event.time)
    return [notice.withheld for notice in tracker.snapshot(played[-1].time + 2).notices.values()]


def test_a_session_has_one_banner_and_leaves_other_sessions_alone():
    played = prompt(0), ask(1), ask(2, session="m2"), answer(70), stop(80)
    assert timeline(*played) == [("permission", 1, 70), ("permission", 2, None), ("done", 81, None)]


def test_the_several_hooks_of_one_question_ring_once():
    played = ask(1, "Ask", "question"), ask(1.1, "Ask", "question"), ask(7, "dialog", reminder=True), answer(9, "Ask")
    assert timeline(*played) == [("question", 1, 9)]


def test_a_reminder_rings_a_prompt_that_nothing_else_reported():
    assert timeline(prompt(0), ask(7, "dialog", reminder=True), answer(9, "")) == [("permission", 7, 9)]


def test_a_prompt_soon_after_an_answer_makes_no_sound():
    played = ask(0), answer(5), ask(14, "b"), answer(15, "b"), ask(26, "c")
    assert [notice.silent for notice in notices(*played)] == [False, True, False]


def test_a_prompt_that_a_program_answers_within_its_wait_never_rings():
    assert timeline(ask(0, wait=3), answer(2), ask(4, "b", wait=3)) == [("permission", 7, None)]
    assert not notices(ask(0, wait=3), answer(2), ask(4, "b"))[0].silent


def test_a_guess_rings_only_if_the_tool_hangs_and_no_real_prompt_was_reported():
    assert timeline(ask(0, guess=True, wait=4), answer(0.1)) == []
    assert timeline(ask(0, guess=True, wait=4), answer(9)) == [("permission", 4, 9)]
    assert timeline(ask(0, guess=True, wait=4), ask(0.1), answer(9)) == [("permission", 0.1, 9)]
    assert timeline(ask(0), answer(1), ask(2, "b", guess=True, wait=4)) == [("permission", 0, 1)]
    assert timeline(ask(0, guess=True, wait=4), ask(5), answer(9)) == [("permission", 4, 9)]


def test_a_subagents_prompt_outlasts_the_main_thread_and_parallel_tools():
    played = prompt(0), ask(1, subagent="s"), answer(2, "other"), answer(3, ""), stop(4, agents=1), follow_up(5)
    assert timeline(*played, answer(9, subagent="s")) == [("permission", 1, 9)]


def test_done_needs_the_minimum_since_the_latest_prompt():
    assert timeline(prompt(0), stop(60)) == [("done", 61, None)]
    assert reasons(prompt(0), stop(59.9)) == ["short turn"]
    assert reasons(prompt(0), prompt(50), stop(100)) == ["short turn"]
    assert timeline(prompt(0), stop(6, min_seconds=5)) == [("done", 7, None)]


def test_a_further_stop_is_timed_since_done_last_rang():
    assert timeline(prompt(0), stop(100), stop(100.5), stop(130), stop(170)) == [
        ("done", 101, 171),
        ("done", 171, None),
    ]


def test_a_stop_whose_turn_began_unseen_rings_without_a_duration():
    assert [notice.seconds for notice in notices(stop(5), stop(6.5))] == [-1]


def test_five_background_agents_ring_once_timed_from_the_prompt():
    played = [prompt(0), stop(2, agents=5)]
    for left in range(4, -1, -1):
        played += [follow_up(100 - 10 * left), stop(101 - 10 * left, agents=left, shells=1)]
    assert [(notice.kind, notice.seconds, notice.running) for notice in notices(*played)] == [("done", 101, 1)]


def test_a_dev_server_does_not_hold_done_back_and_its_follow_ups_are_timed_alone():
    played = prompt(0), stop(600, shells=1), follow_up(900), stop(905, shells=1), follow_up(1000), stop(1070, shells=1)
    assert [notice.seconds for notice in notices(*played, follow_up(2000), stop(2001))] == [600, 70, 2001]


def test_an_error_rings_however_short_the_turn_but_not_a_subagents():
    assert timeline(prompt(0), at(4, events.FAILED), at(4.1, events.FAILED), prompt(9)) == [("error", 4, 9)]
    assert reasons(prompt(0), at(4, events.FAILED, subagent="s")) == ["only a subagent failed"]


def test_a_kill_is_an_error_only_well_into_a_turn():
    def killed(time, **fields):
        return at(time, events.ENDED, killed=True, **fields)

    assert timeline(prompt(0), killed(60), killed(61)) == [("error", 60, None)]
    assert timeline(prompt(0), stop(2, agents=1), killed(99)) == [("error", 99, None)]
    assert timeline(prompt(0), killed(59)) == []
    assert timeline(prompt(0), at(99, events.ENDED)) == []
    assert timeline(prompt(0), stop(5), killed(99)) == []
    assert timeline(prompt(0), at(5, events.INTERRUPTED), killed(99)) == []
    assert timeline(prompt(0, pid=2), killed(99, pid=1)) == []


def test_rest_that_is_reported_late_does_not_touch_the_next_turn():
    played = prompt(0), stop(1), prompt(1.2), ask(1.3), at(1.1, events.INTERRUPTED)
    assert timeline(*played) == [("permission", 1.3, None)]


def test_idle_rings_once_for_a_stop_that_nothing_announced():
    def idles(start):
        return [at(start + delay, events.IDLED) for delay in (60, 120, 180)]

    played = prompt(0), stop(5), *idles(5), prompt(200), stop(201), *idles(201)
    assert timeline(*played) == [("idle", 65, 200), ("idle", 261, None)]
    assert timeline(prompt(0), stop(70), *idles(70)) == [("done", 71, None)]
    assert timeline(prompt(0), stop(5, monitors=1), *idles(5)) == []
    assert timeline(prompt(0), stop(5, schedules=1), *idles(5)) == []


def test_only_the_next_prompt_withdraws_done():
    played = prompt(0), stop(70), follow_up(80), stop(81), at(90, events.ENDED), prompt(99)
    assert timeline(*played) == [("done", 71, 99)]


def test_clearing_the_session_withdraws_done():
    assert timeline(prompt(0), stop(70), at(90, events.ENDED, cleared=True)) == [("done", 71, 90)]


def test_a_session_resumed_on_another_node_withdraws_done_in_either_reading_order():
    first, second = [prompt(0), stop(70), at(80, events.ENDED)], [prompt(500, host="login5")]
    assert reasons(*first, *second) == []
    assert reasons(*second, *first, at(600, events.ENDED, session="other")) == []


def test_waits_run_by_the_readers_clock_when_a_nodes_clock_is_off():
    for skew in (-300, 300):
        tracker = Tracker(60)
        tracker.feed(prompt(1000 + skew), 1000)
        tracker.feed(stop(1100 + skew), 1100)
        assert not tracker.snapshot(1100.9).notices
        assert [notice.seconds for notice in tracker.snapshot(1101).notices.values()] == [100]


def test_a_prompt_stands_for_a_week():
    tracker = Tracker(60)
    tracker.feed(ask(0, pid=7), 0)
    assert tracker.snapshot(KEEP_SECONDS - 1).notices
    assert not tracker.snapshot(KEEP_SECONDS).notices


def test_a_flood_of_sessions_is_bounded_and_does_not_push_out_one_that_waits():
    tracker, waiting = Tracker(60), ask(0)
    tracker.feed(waiting, 0)
    for number in range(3 * MAX_SESSIONS):
        tracker.feed(prompt(1 + number, session=f"s{number}"), 1 + number)
    snapshot = tracker.snapshot(10_000)
    assert list(snapshot.notices) == [waiting.id]
    assert len(snapshot.activities) <= 2 * MAX_SESSIONS


_TYPES = (events.STARTED, events.BLOCKED, events.ANSWERED, events.STOPPED, events.FAILED, events.INTERRUPTED)
_FLAGS = ("follow_up", "guess", "reminder", "killed", "unconfirmed")
_STEPS = st.fixed_dictionaries(
    {
        "pause": st.sampled_from([0, 0.3, 2, 70]),
        "type_": st.sampled_from([*_TYPES, events.IDLED, events.ENDED, events.NOTED, events.RESTED]),
        "session": st.sampled_from(["k7", "m2"]),
        "subagent": st.sampled_from(["", "", "", "s"]),
        "call": st.sampled_from(["", "a", "b"]),
        "kind": st.just("permission"),
        "wait": st.sampled_from([0.0, 0.0, 1.5]),
        "agents": st.sampled_from([0, 0, 1]),
        "shells": st.sampled_from([0, 0, 1]),
        **{flag: st.sampled_from([False, False, True]) for flag in _FLAGS},
    }
)


@st.composite
def histories(draw):
    """Any events in any order, which covers those that are missing or misplaced."""
    steps = draw(st.lists(_STEPS, min_size=1, max_size=25))
    times = itertools.accumulate(step.pop("pause") for step in steps)
    return [at(time, **step) for time, step in zip(times, steps, strict=True)]


def standing(tracker, now):
    return {key: notice for key, notice in tracker.snapshot(now).notices.items() if not notice.withheld}


@given(histories(), st.data())
def test_catching_up_at_any_point_ends_with_the_same_banners_as_following_live(history, data):
    cut, end = data.draw(st.integers(0, len(history))), history[-1].time + 5
    live = {notice.id for notice, _, gone in rings(history, 60, until=end) if gone is None}
    late = Tracker(60)
    for index, event in enumerate(history):
        late.feed(event, event.time)
        if index >= cut:
            late.snapshot(event.time)
    assert set(standing(late, end)) == live


@given(histories())
def test_hooks_that_are_registered_twice_ring_as_often_as_once(history):
    twice = [each for event in history for each in (event, event.but(id=event.id + "+"))]
    assert timeline(*twice) == timeline(*history)


@given(histories(), st.randoms())
def test_shuffled_events_leave_at_most_one_banner_which_the_next_prompt_clears(history, random):
    tracker, end = Tracker(60), history[-1].time + 5
    for event in random.sample(history, len(history)):
        tracker.feed(event, end)
        sessions = [notice.session for notice in standing(tracker, end).values()]
        assert len(sessions) == len(set(sessions))
    for session in ("k7", "m2"):
        tracker.feed(prompt(end, session=session), end)
    assert standing(tracker, end + 100) == {}


@given(histories())
def test_sessions_never_affect_each_other(history):
    together = [(notice.id, shown, gone) for notice, shown, gone in rings(history, 60) if notice.session == "k7"]
    alone = rings([event for event in history if event.session == "k7"], 60)
    assert together == [(notice.id, shown, gone) for notice, shown, gone in alone]


def rest(time, since, **fields):
    return at(time, events.RESTED, seconds=time - since, **fields)


def test_done_waits_for_the_agents_own_state_and_is_timed_from_the_prompt():
    vetoed = [prompt(0), *(stop(time, unconfirmed=True) for time in (70, 140, 141))]
    assert timeline(*vetoed) == []
    (done,) = notices(*vetoed, rest(143, since=142))
    assert (done.id, done.seconds) == (vetoed[-1].id, 142)


def test_a_slow_stop_hook_counts_as_work():
    assert timeline(prompt(0), stop(5, unconfirmed=True), rest(91, since=90)) == [("done", 91, None)]
    assert reasons(prompt(0), stop(5, unconfirmed=True), rest(7, since=6)) == ["short turn"]


@pytest.mark.parametrize(
    "sign", [at(99, events.RESTED, guess=True), at(99, events.IDLED), at(99, events.ENDED)], ids=lambda each: each.type
)
def test_a_state_that_never_comes_to_rest_does_not_mute_for_good(sign):
    assert timeline(prompt(0), stop(70, unconfirmed=True), sign) == [("done", 99, None)]


def test_a_state_that_can_no_longer_be_seen_neither_answers_nor_interrupts():
    played = prompt(0), ask(1), at(5, events.RESTED, guess=True), at(70, events.ENDED, killed=True)
    assert timeline(*played) == [("permission", 1, 70), ("error", 70, None)]


def test_a_kill_after_a_vetoed_stop_is_an_error_but_a_runs_own_exit_is_none():
    played = prompt(0), stop(70, unconfirmed=True)
    assert timeline(*played, at(100, events.ENDED, killed=True)) == [("error", 100, None)]
    assert timeline(*played, at(100, events.ENDED, killed=True, unattended=True)) == [("done", 100, None)]


def test_refusing_a_prompt_after_a_vetoed_stop_is_no_finish():
    assert timeline(prompt(0), stop(70, unconfirmed=True), ask(80), rest(91, since=90)) == [("permission", 80, 91)]


def test_done_waits_for_subagents_that_report_their_own_end():
    played = [prompt(0), *(at(1, events.DELEGATED, subagent=name) for name in "st"), stop(2)]
    played += [at(70, events.RETURNED, subagent="s"), at(80, events.RETURNED, subagent="t")]
    assert timeline(*played) == [("done", 81, None)]
    assert timeline(*played[:-1], prompt(100), stop(170)) == [("done", 171, None)]  # one that crashed


def test_a_question_that_outlasts_its_turn_goes_with_the_next_prompt():
    played = prompt(0), ask(1, kind="question", outlasts_turn=True), answer(2, ""), stop(70), rest(72, since=71)
    assert timeline(*played, prompt(99)) == [("question", 1, 99)]


def test_work_for_another_agent_rings_only_its_prompts():
    why = "another agent started it, and reads its result"
    assert reasons(prompt(0, nested=True), stop(70, nested=True)) == [why]
    assert reasons(prompt(0, nested=True), at(1, events.FAILED, nested=True)) == [why]
    assert reasons(stop(70, teammate=True)) == [why]
    assert timeline(ask(1, nested=True)) == [("permission", 1, None)]
    assert timeline(prompt(0, teammate=True), stop(70, teammate=True)) == [("done", 71, None)]


def test_a_kill_at_a_prompt_is_an_error():
    played = prompt(0), ask(1), at(60, events.ENDED, killed=True)
    assert timeline(*played) == [("permission", 1, 60), ("error", 60, None)]


def test_a_banner_keeps_its_id_and_names_a_prompt_that_is_open():
    tracker, read, bash = Tracker(60), ask(0, "r", tool="Read"), ask(0.1, "b", tool="Bash")

    def after(*played):
        for event in played:
            tracker.feed(event, event.time)
        snapshot = tracker.snapshot(9)
        (banner,), (activity,) = snapshot.notices.values(), snapshot.activities.values()
        return banner.id, banner.prompt, banner.tool, [each.id for each in activity.prompts]

    assert after(read, bash) == (read.id, read.id, "Read", [read.id, bash.id])
    assert after(answer(5, "r")) == (read.id, bash.id, "Bash", [bash.id])


def test_a_message_is_no_part_of_a_sessions_life():
    played = prompt(0), ask(1), at(2, events.TOLD, kind="info"), answer(3), stop(70), prompt(99)
    assert timeline(*played) == [("permission", 1, 3), ("info", 2, 99), ("done", 71, 99)]


@pytest.mark.parametrize("other", [{"pid": 4}, {"born": 2}, {"machine": "boot-2"}])
def test_one_conversation_in_two_processes_is_two_sessions(other):
    first = {"machine": "boot-1", "pid": 3, "born": 1}
    played = ask(0, **first), ask(1, **first | other), answer(2, **first | other), prompt(3, **first | other)
    assert timeline(*played) == [("permission", 0, None), ("permission", 1, 2)]


def test_a_host_name_is_only_a_label():
    assert timeline(ask(0, machine="boot-1"), answer(5, machine="boot-1", host="dhcp-17")) == [("permission", 0, 5)]


def test_a_session_resumed_after_a_node_that_is_ahead_rings():
    ahead = [prompt(900, host="login5", journal_time=1), at(901, events.ENDED, host="login5", journal_time=2)]
    resumed = [prompt(10, journal_time=3), stop(80), at(81, events.ENDED, journal_time=4)]
    assert reasons(*ahead, *resumed) == reasons(*resumed, *ahead) == [""]


@pytest.mark.parametrize("jump", [-5 * 3600, 5 * 3600])
def test_setting_the_clock_changes_no_duration(jump):
    def took(seconds):
        tracker, now = Tracker(60), 90_000 + seconds + jump
        tracker.feed(prompt(90_000, uptime=100), 90_000)
        tracker.feed(stop(now, uptime=100 + seconds), now)
        return [(each.seconds, each.time, each.withheld) for each in tracker.snapshot(now + 1).notices.values()]

    assert took(70) == [(70, 90_070 + jump, "")]
    assert took(5) == [(5, 90_005 + jump, "short turn")]


def test_a_session_with_no_process_to_watch_is_forgotten_after_a_day_but_a_job_is_not():
    tracker = Tracker(60)
    tracker.feed(ask(0), 0)
    tracker.feed(at(0, events.SUBMITTED, session="job"), 0)
    assert tracker.snapshot(23 * 3600).notices
    snapshot = tracker.snapshot(24 * 3600)
    assert (snapshot.notices, [each.session for each in snapshot.activities.values()]) == ({}, ["job"])


def test_an_idle_timer_counts_only_for_its_own_stop():
    first = stop(5)
    idle = at(65, events.IDLED, call=first.id)
    assert timeline(prompt(0), first, idle) == [("idle", 65, None)]
    assert timeline(prompt(0), first, prompt(30), idle) == timeline(prompt(0), first, follow_up(30), idle) == []


def test_prompts_that_open_together_share_one_banner_however_they_are_read():
    """The hook that began first may well write last."""
    first, second = ask(5.01), ask(5, "b")
    live, at_once = Tracker(60), Tracker(60)
    for event in (first, second):
        live.feed(event, 6)
        live.snapshot(6)
        at_once.feed(event, min(event.time, 6))
    assert list(at_once.snapshot(6).notices) == list(live.snapshot(6).notices) == [first.id]


@pytest.mark.parametrize("type_", [events.FAILED, events.STOPPED, events.BLOCKED])
def test_a_runaway_scripts_banners_do_not_push_out_an_agents_prompt(type_):
    tracker, waiting = Tracker(60), ask(0)
    tracker.feed(waiting, 0)
    for number in range(2 * MAX_SESSIONS + 1):
        tracker.feed(at(1, type_, session=f"s{number}", scripted=True), 1)
    assert waiting.id in tracker.snapshot(10).notices


def given_up(time, last_heard):
    return at(time, events.ENDED, killed=True, guess=True, seconds=float(time - last_heard), project="")


def test_a_session_that_was_wrongly_given_up_still_rings_at_its_end():
    played = prompt(0), given_up(200, 0), stop(300, unconfirmed=True), at(302, events.RESTED)
    assert timeline(*played) == [("error", 200, 300), ("done", 302, None)]


def test_giving_a_session_up_counts_for_nothing_if_it_has_been_heard_of_since():
    """Another node's word is read after the node's own of the same hour."""
    tracker, waiting = Tracker(60), ask(300)
    for event in (prompt(0), waiting, given_up(200, 0)):
        tracker.feed(event, 400)
    assert list(tracker.snapshot(400).notices) == [waiting.id]


def test_an_answer_that_another_node_inferred_closes_no_later_prompt():
    tracker, again = Tracker(60), ask(300)
    for event in (ask(0), answer(9), again, answer(5, guess=True)):
        tracker.feed(event, 400)
    assert list(tracker.snapshot(400).notices) == [again.id]


@pytest.mark.parametrize(
    ("rest", "state"),
    [
        ([at(3, events.RESTED, seconds=1.0)], "working"),  # an old Claude Code rests while its agents work
        ([at(50, events.RESTED, seconds=1.0)], "interrupted"),
        ([follow_up(40), at(50, events.RESTED, seconds=1.0)], "interrupted"),
    ],
)
def test_background_work_that_is_cut_short_does_not_stay_working(rest, state):
    tracker = Tracker(60)
    for event in (prompt(0), stop(2, agents=1), *rest):
        tracker.feed(event, event.time)
    assert [activity.state for activity in tracker.snapshot(99).activities.values()] == [state]
