"""The real inbox in tmux, fed by a real listener."""

import json

import pytest

from tests.rigs.desk.inbox import Inbox
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def listener(installed):
    installed.configure(min_seconds=0)
    return installed.listen()


def test_waits_come_first_then_unseen_ends_then_work_and_the_cursor_follows_the_waits(installed, listener):
    installed.session("working").prompt()
    finished = installed.session("finished").prompt().stop()
    installed.session("broken").prompt().fail()
    inbox = Inbox(installed)
    inbox.lists(("done", "finished"), ("failed", "broken"), ("working", "working"))
    inbox.press("End")
    inbox.is_on("working")

    first = installed.session("first").prompt().ask()
    inbox.is_on("first")
    second, third = installed.session("second").prompt().ask(), installed.session("third").prompt().ask()
    inbox.shows("3 waiting")
    assert [name for _, name in inbox.rows()] == ["first", "second", "third", "finished", "broken", "working"]
    assert inbox.cursor() == "first"
    assert "permission: Bash" in inbox.screen()
    inbox.press("Down", "Down")
    inbox.is_on("third")
    second.answer()
    inbox.shows("2 waiting")
    assert inbox.cursor() == "third"
    third.answer()
    inbox.is_on("first")

    first.answer()
    finished.prompt()
    inbox.until(lambda: [state for state, _ in inbox.rows()] == ["failed", *["working"] * 5])


def test_x_marks_as_seen_and_takes_the_banner_back(installed, listener):
    for name in ("one", "two", "three"):
        installed.session(name).prompt().stop()
    inbox = Inbox(installed)
    inbox.lists(("done", "one"), ("done", "two"), ("done", "three"))
    banner = listener.shown(name="one")
    inbox.press("x")
    inbox.lists(("done", "two"), ("done", "three"), ("finished", "one"))
    inbox.is_on("two")
    listener.withdrawn(banner)
    assert installed.run("status", "--line").stdout == "2 done\n"
    inbox.press("X")
    until(lambda: installed.run("status", "--line").stdout == "\n")


def test_the_filter_the_mouse_mute_and_help(installed, listener):
    for name in ("maximum", "heron", "[red]\033[2Jquux"):
        installed.session(name).prompt().ask()
    inbox = Inbox(installed)
    inbox.shows("[red] [2Jquux")
    inbox.press("-l", "/maxim")  # letters that are keys elsewhere
    inbox.lists(("waiting", "maximum"))
    inbox.press("Enter")
    inbox.shows("clear filter")
    inbox.press("Escape")
    inbox.shows("heron")
    assert json.loads(installed.run("status", "--json").stdout)["quiet"] is None

    inbox.click("heron")
    inbox.is_on("heron")
    inbox.click("heron", times=2)
    inbox.shows("heron is out of reach: it is not in tmux")
    inbox.click("m mute")
    inbox.shows("m unmute")
    assert installed.run("status", "--line").stdout == "3 waiting, muted\n"
    inbox.press("m")
    inbox.shows("m mute")
    inbox.press("?")
    inbox.shows("Reconnect the links")
    inbox.press("q")
    inbox.shows("q quit")
    inbox.press("q")
    inbox.until(lambda: not inbox.tmux("list-panes"))


def test_it_comes_back_when_the_listener_does_which_never_loads_textual(installed, listener):
    installed.session().prompt().ask()
    inbox = Inbox(installed)
    inbox.lists(("waiting", "heron"))
    listener.stop(kill=True)
    inbox.shows("No listener runs")
    assert inbox.rows() == []
    again = installed.listen(env={"PYTHONPROFILEIMPORTTIME": "1"})
    inbox.lists(("waiting", "heron"))
    inbox.press("Enter")
    inbox.shows("out of reach")
    assert "No listener runs" not in inbox.screen()
    assert "tailbell.desk.listener.visits" in again.log()
    assert "textual" not in again.log()


def test_without_a_terminal_it_points_to_status(laptop):
    assert "status --json" in laptop.run("inbox", status=1).stderr


@pytest.mark.system
def test_a_byte_that_is_not_utf8_does_no_harm(laptop):
    inbox = Inbox(laptop)
    inbox.press("-H", "e9")
    inbox.press("?")
    inbox.shows("Esc closes this")
