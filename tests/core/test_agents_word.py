"""The rules for an agent whose own state says more than its hooks: how a turn began and ended, and who is asked."""

from tailbell.core import events
from tests.core.test_rules import answer, ask, at, notices, prompt, stop, timeline


def rest(time, kind="", **fields):
    return at(time, events.RESTED, kind=kind, seconds=1, **fields)


def test_a_failure_that_no_hook_reports_rings_once_and_takes_a_questions_place():
    played = (
        prompt(0),
        ask(1, kind="question", outlasts_turn=True),
        rest(5, "error"),
        at(65, events.ENDED, kind="error"),
    )
    assert timeline(*played) == [("question", 1, 5), ("error", 5, None)]


def test_a_failure_after_a_stop_that_the_agent_went_on_from_is_no_done():
    assert timeline(prompt(0), stop(70, unconfirmed=True), rest(80, "error")) == [("error", 80, None)]


def test_an_earlier_turns_ending_is_not_this_ones():
    assert timeline(prompt(0), prompt(70), rest(70.5, "error"), rest(70.6, "done")) == []


def test_an_end_that_no_hook_reports_rings_and_one_that_a_hook_did_rings_once():
    assert timeline(prompt(0), rest(70, "done")) == [("done", 70, None)]
    assert timeline(prompt(0), at(70, events.ENDED, kind="done")) == [("done", 70, None)]
    assert timeline(prompt(0), stop(70, unconfirmed=True), rest(71, "done"), rest(90, "done")) == [("done", 71, None)]


def test_work_that_no_hook_announces_is_timed_from_its_start_and_keeps_its_prompt():
    played = prompt(0), stop(1), ask(499.8), prompt(500, guess=True), prompt(510, guess=True), answer(520), stop(570)
    assert timeline(*played) == [("permission", 499.8, 520), ("done", 571, None)]
    assert notices(*played)[-1].seconds == 70


def test_the_state_outweighs_a_count_of_subagents_unless_it_is_lost():
    delegated = prompt(0), at(1, events.DELEGATED, subagent="wren"), stop(70, unconfirmed=True)
    assert timeline(*delegated, rest(90, "done")) == [("done", 90, None)]
    returned = at(99, events.RETURNED, subagent="wren")
    assert timeline(*delegated, rest(72, guess=True), returned) == [("done", 100, None)]


def test_an_unconfirmed_prompt_rings_once_it_is_shown_or_its_courier_has_failed():
    unconfirmed = ask(1, unconfirmed=True)
    assert timeline(unconfirmed, answer(30)) == []
    assert timeline(unconfirmed, at(20, events.SHOWN, call="a"), answer(30)) == [("permission", 20, 30)]
    assert timeline(unconfirmed) == [("permission", 601, None)]


def test_a_question_stands_for_the_turns_end_unless_the_work_went_on_long_without_an_answer():
    asked = prompt(0), ask(1, kind="question", outlasts_turn=True)
    assert timeline(*asked, stop(70), at(130, events.ENDED)) == [("question", 1, 130)]
    assert timeline(*asked, stop(400)) == [("question", 1, 400), ("done", 401, None)]
