"""Buttons on a real dunst, with a real listener and the real hooks. The test plays Claude Code."""

import json
import time
from types import SimpleNamespace

import pytest

from tailbell.core.notices import Notice, Snapshot
from tailbell.core.offers import ALLOW, SUBJECT, Offer, Part
from tailbell.core.outlet import Banner, Outlet
from tailbell.core.settings import Settings
from tailbell.core.wording import Wording
from tailbell.desk.listener.answering import Answering
from tailbell.desk.listener.buttons import Buttons
from tailbell.desk.transport import Feed
from tests.rigs.agents.answering import Asking, holders_of, press_button
from tests.rigs.cluster import sshd
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until


class Scene:
    def __init__(self, room=2):
        self.now, self.outlet = 100.0, Outlet()
        self.outlet.max_buttons = lambda: room
        part = Part(label="command", text="make", form=SUBJECT)
        offers = {name: Offer(id=name, tool="Bash", parts=[part]) for name in ("first", "second")}
        self.buttons = Buttons(offers.get, Wording(Settings("", {})), lambda: self.now)

    def draw(self, notice_id, offer):
        banner = self.buttons.add_to(
            Banner(Notice(id=notice_id, kind="permission", offer=offer), "title", "body"), self.outlet
        )
        self.buttons.note_change(notice_id, banner)
        return banner

    def press(self, banner, after):
        self.now += after
        answer, is_hasty = self.buttons.press(banner.notice.id, banner.buttons[0].key)
        return answer and not is_hasty and (answer.offer, answer.choice)


def test_a_press_counts_only_half_a_second_after_a_banner_has_come_changed_or_moved():
    scene = Scene()
    banner = scene.draw("a", "first")
    assert not scene.press(banner, after=0.49)
    assert scene.press(banner, after=0.6) == ("first", ALLOW)
    assert not scene.press(banner, after=0.1)

    redrawn = scene.draw("a", "second")
    assert not scene.press(redrawn, after=0.49)
    assert not scene.press(banner, after=9)  # its button was for the other prompt

    scene.draw("b", "first")
    scene.now += 9
    scene.buttons.note_change("b", None)
    assert not scene.press(redrawn, after=0.49)
    assert scene.press(redrawn, after=0.6) == ("second", ALLOW)


def test_the_request_is_not_on_a_banner_without_buttons():
    banner = Scene(room=1).draw("a", "first")
    assert (banner.body, banner.buttons) == ("body", ())


def test_only_a_link_with_a_follower_brings_offers_and_so_not_ntfy_or_a_plug_in():
    snapshot, links = Snapshot({}, {}, 0.0), SimpleNamespace(feeds={})
    snapshot.offers["first"] = Offer(id="first")
    answering = Answering(links, None, None, None, None, None)
    links.feeds["ntfy"] = Feed("ntfy", "topic", snapshot)
    assert answering.find("first") is None
    links.feeds["cluster"] = Feed("cluster", "home", snapshot, request=print)
    assert answering.find("first")


@pytest.fixture
def desktop(installed):
    desktop = Desktop(installed)
    installed.run("register", "--answer")
    desktop.listener = installed.start(installed.tailbell, "listen")
    return desktop


@pytest.mark.system
def test_a_press_answers_and_the_history_has_the_answer_but_not_the_request(installed, desktop):
    asking = Asking(installed)
    until(lambda: "Deny" in desktop.labels())
    assert desktop.given("body")[-1].startswith("Bash: rm CANARY-41 · Claude Code on ")
    assert "CANARY" not in installed.run("status", "--json").stdout
    press_button(desktop, "Deny")
    assert asking.decision() == "deny"

    def answers():
        return [each for each in json.loads(installed.run("history", "--json").stdout) if each["outcome"] == "answered"]

    assert [(each["reason"], each["project"]) for each in until(answers)] == [("you chose deny, in a banner", "heron")]
    assert holders_of(installed, "CANARY") == []


@pytest.mark.system
def test_after_a_press_the_banner_goes_on_to_the_sessions_next_prompt(installed, desktop):
    first = Asking(installed)
    until(lambda: "Allow" in desktop.labels())
    second = Asking(installed, session=first.session, tool_input={"command": "make second"})
    until(lambda: holders_of(installed, "make second"))
    press_button(desktop, "Allow")
    assert first.decision() == "allow"
    press_button(desktop, "Deny", showing="Bash: make second")
    assert second.decision() == "deny"


@pytest.mark.system
def test_a_locked_screen_a_closed_banner_and_a_dismissal_decide_nothing(installed, desktop):
    installed.script("loginctl", "#!/bin/sh\necho LockedHint=yes\n")
    asking = Asking(installed)
    press_button(desktop, "Allow")
    until(lambda: "Your answer did nothing" in desktop.titles())
    assert "the screen was locked" in desktop.given("body")
    until(lambda: "Allow" in desktop.labels())  # dunst closed it at the press
    desktop.control("close-all")
    installed.run("dismiss")
    time.sleep(1)
    assert asking.hook.poll() is None
    asking.session.send("PostToolBatch")
    assert asking.decision() is None


@pytest.mark.system
def test_buttons_go_with_their_hook_and_work_after_the_listener_restarts(installed, desktop):
    killed = Asking(installed)
    until(lambda: "Allow" in desktop.labels())
    killed.signal(9)
    until(lambda: "Allow" not in desktop.labels())
    assert desktop.displayed() == 1

    asking = Asking(installed)
    until(lambda: "Allow" in desktop.labels())
    desktop.listener.terminate()
    desktop.listener.wait()
    drawn = len(desktop.titles())
    installed.start(installed.tailbell, "listen")
    until(lambda: len(desktop.titles()) > drawn)
    press_button(desktop, "Allow")
    assert asking.decision() == "allow"


@pytest.mark.system
def test_a_press_while_the_link_is_down_is_never_sent_and_one_after_it_is_back_counts(laptop, host, cluster):
    desktop, master = Desktop(laptop), sshd.log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude", "--no-trial")
    laptop.run("register", "--answer", "cluster")
    laptop.start(laptop.tailbell, "listen")
    asking = Asking(host)
    until(lambda: "Allow" in desktop.labels())
    master.kill()
    until(lambda: "down" in laptop.run("status", "--json").stdout)
    press_button(desktop, "Allow")
    until(lambda: "the link is down" in desktop.given("body"))

    sshd.log_in(laptop)
    until(lambda: "down" not in laptop.run("status", "--json").stdout, 40)
    press_button(desktop, "Deny")
    assert asking.decision() == "deny"
