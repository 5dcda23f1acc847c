"""Answering in the real inbox, in tmux, with a real listener and the real hooks. The test plays Claude Code."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment

from tailbell.core.offers import DIFF, TEXT, Offer, Part
from tailbell.desk import showing
from tailbell.desk.inbox.key_guard import QUIET_SECONDS, KeyGuard
from tailbell.desk.inbox.request_form import RequestForm
from tests.rigs.agents.answering import AnsweringInbox, Asking
from tests.rigs.waiting import until

MODE = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def counted(*times):
    """Which of the answer keys at these times count, for a request that was drawn at time 0."""
    guard, found = KeyGuard(), []
    guard.stir(0.0)
    for at, following in zip(times, [*times[1:], float("inf")], strict=True):
        if guard.press(key := object(), at) and at + QUIET_SECONDS < following and guard.release(key):
            found.append(at)
    return found


def test_only_a_key_that_stands_alone_counts():
    assert counted(0.6, 1.2, 5.0, 8.0) == [0.6, 1.2, 5.0, 8.0]
    assert counted(0.49) == []
    assert counted(9.0, 9.15) == []  # doubled
    assert counted(9.0, *(9.45 + step / 30 for step in range(60))) == []  # held
    assert counted(*(9 + step * 0.4 for step in range(20))) == []  # typed, however slowly


def test_typing_does_not_count_soon_after_an_answer_either():
    assert counted(2.0, 6.0, 6.1, 6.2) == [2.0]


@pytest.mark.parametrize("delay", [0.25, 0.66, 1.0, 1.8])
@pytest.mark.parametrize("period", [0.03, 0.09, 0.4])
def test_a_held_keys_repeats_never_count_however_the_keyboard_is_set(delay, period):
    assert counted(2.0, *(2.0 + delay + step * period for step in range(30))) == [2.0] * (delay > QUIET_SECONDS)


def test_a_change_under_a_key_takes_it_back():
    guard, key = KeyGuard(), object()
    assert guard.press(key, 1.0)
    guard.stir(1.01)
    assert not guard.release(key)


@given(st.text(), st.integers(20, 50))
def test_no_character_is_dropped_and_no_line_is_too_wide(text, width):
    offer = Offer(parts=[Part(label="command", text=f"\n{text}")])
    lines, _ = RequestForm(offer, "").lines(width)
    assert max(map(Segment.get_line_length, lines)) <= width
    shown = "".join("".join(each.text for each in line).replace("│ ", "\n", 1) for line in lines[2:] if line)
    if not set(text) & set("│┆"):
        assert shown.replace("┆ ", "") == "\n\n" + "\n".join(map(showing.escaped, text.split("\n")))


@pytest.mark.parametrize(
    ("form", "text", "shown"),
    [
        (TEXT, "a b  ", [r"it: a b\x20\x20"]),
        (TEXT, "echo \\ \n rm", ["it:", r"│ echo \\x20", "│  rm"]),
        (DIFF, "-a\n+a \n+ \n \n  ", ["it:", "│ -a", r"│ +a\x20", r"│ +\x20", "│  ", r"│  \x20"]),
    ],
)
def test_spaces_at_a_lines_end_are_shown_as_escapes(form, text, shown):
    lines, _ = RequestForm(Offer(parts=[Part(label="it", text=text, form=form)]), "").lines(80)
    assert ["".join(each.text for each in line) for line in lines[1:]] == shown


@pytest.fixture
def inbox(installed):
    installed.run("register", "--answer")
    installed.listen()
    return AnsweringInbox(installed)


def bash(command):
    return {"tool_input": {"command": command}}


def is_undecided(*prompts):
    time.sleep(1)
    return all(each.hook.poll() is None for each in prompts)


@pytest.mark.system
def test_typing_pasting_and_a_held_key_answer_nothing_and_one_key_answers_one_prompt(installed, inbox):
    # Both have an "a" in their names, so that the filter below hides neither, and moves no cursor.
    first = Asking(installed, session=installed.session("alpha"), **bash("echo first\x1b[2K\u202e"))
    inbox.shows(r"echo first\x1b[2K\u202e")
    second = Asking(installed, session=installed.session("beta"), **bash("echo second"))
    inbox.shows("2 waiting")
    inbox.tmux("set-buffer", "a")
    for keys in (("send-keys", "-l", "add a dad"), ("paste-buffer", "-p"), ("send-keys", "-N", "40", "a")):
        time.sleep(0.7)
        inbox.tmux(*keys)
    time.sleep(0.7)
    for key in "and":
        inbox.press(key)
        time.sleep(0.1)
    inbox.press("/")
    inbox.answer("a", seeing=["keep the filter"])
    assert is_undecided(first, second)

    inbox.press("Escape")
    until(lambda: "keep the filter" not in inbox.screen())
    inbox.answer("a", seeing=["echo first"])
    assert first.decision() == "allow"
    inbox.answer("d", seeing=["echo second", ": allow."])
    assert second.decision() == "deny"
    inbox.shows(": deny.")


@pytest.mark.system
def test_a_long_request_is_answered_only_after_its_end_and_from_now_on_only_after_its_changes(installed, inbox):
    content = "\n".join(f"line {number}" for number in range(40)) + "\nthe end"
    asking = Asking(
        installed, "Write", tool_input={"file_path": "a", "content": content}, permission_suggestions=[MODE]
    )
    inbox.answer("a", seeing=["line 0", "more lines"])
    inbox.shows("Read to the request's end")
    until(lambda: "the end" in inbox.screen() or inbox.press("Space") or time.sleep(0.2))
    inbox.answer("A", seeing=["A from now on"])
    inbox.shows("Set the permission mode to acceptEdits")
    assert is_undecided(asking)
    inbox.answer("A", seeing=["stored in: this session only"])
    assert asking.output() == {"behavior": "allow", "updatedPermissions": [MODE]}


@pytest.mark.system
@pytest.mark.parametrize("takes_several", [False, True])
def test_a_digit_for_a_question_that_is_off_the_screen_only_scrolls_to_it(installed, inbox, takes_several):
    options = [{"label": label, "description": "About it"} for label in ("Keep", "Drop", "Move")]
    questions = [{"question": f"Table {n}?", "options": options, "multiSelect": takes_several} for n in "ABC"]
    Asking(installed, "AskUserQuestion", tool_input={"questions": questions})
    inbox.shows("more lines")
    inbox.press("Space", "Space", "Space")
    inbox.until(lambda: "Table C?" in inbox.screen() and "more line" not in inbox.screen())
    inbox.answer("2", seeing=["question 1"])
    inbox.shows("off the screen")
    inbox.shows("Table A?")
    assert "[x]" not in inbox.screen()
    inbox.answer("1", seeing=["Table A?", "question 1"])
    inbox.shows("1 [x] Keep" if takes_several else "answer question 2")


@pytest.mark.system
def test_a_request_that_came_behind_the_help_can_be_answered(installed, inbox):
    inbox.press("?")
    inbox.shows("Esc closes this")
    asking = Asking(installed, **bash("make"))
    until(lambda: "waiting" in installed.run("status", "--line").stdout)
    assert is_undecided(asking)  # in which time the inbox draws it, out of sight
    inbox.press("Escape")
    inbox.until(lambda: "Esc closes this" not in inbox.screen())
    inbox.answer("a", seeing=["command: make"])
    assert asking.decision() == "allow"


@pytest.mark.system
def test_a_request_that_is_too_large_cannot_be_allowed_and_an_answered_one_goes(installed, inbox):
    asking = Asking(installed, **bash("x" * 100_001))
    inbox.answer("a", seeing=["over 100,000 characters"])
    inbox.shows("a does not answer this request")
    asking.session.send("PostToolBatch")
    until(lambda: "100,000" not in inbox.screen())
    assert asking.decision() is None


@pytest.mark.system
def test_the_inbox_says_how_to_turn_answering_on(installed):
    installed.listen()
    installed.session().ask()
    AnsweringInbox(installed).shows("tailbell register --answer")
