"""Real GNOME Shell, KDE Plasma, xfce4-notifyd and mako. What is on the screen is read from pictures of it."""

import json

import pytest

from tests.rigs import programs
from tests.rigs.desk import screens
from tests.rigs.desk.screens import RemoteScreen
from tests.rigs.desk.shells import Gnome, Mako, Plasma, Xfce
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

WAITING = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot")


def listen(machine):
    programs.debian("ogginfo", "vorbis-tools", "sound-theme-freedesktop")  # for the theme, which has no program
    centre = screens.stand_ins(machine, "pw-play")
    machine.configure(min_seconds=0)
    machine.start(machine.tailbell, "listen")
    until(lambda: "No listener" not in machine.run("status").stdout)
    return centre


@pytest.mark.parametrize("kind", [Gnome, Plasma, Xfce, Mako])
def test_each_new_banner_is_seen_and_heard_and_every_prompt_stays_in_view(installed, kind):
    shell, sessions = kind(installed), {}
    centre = listen(installed)
    for name in WAITING:
        sessions[name] = installed.session(name).prompt().ask()
        shell.shows(*sessions, picture="waiting")
    installed.session("golf").prompt().stop()
    until(lambda: any("golf" in each for each in shell.held()))
    shell.shows(*WAITING, *([] if kind is Plasma else ["golf"]), picture="finished")  # Plasma's screen is full
    told_to_play = {each for each in shell.held() if "sound-name" in each}
    until(lambda: len(centre.notes("played")) + len(told_to_play) == len(WAITING) + 1)
    for name in WAITING:
        assert any(f"{name}: needs your permission" in each for each in shell.held())

    sessions.pop("alpha").answer()
    until(lambda: not any("alpha" in each for each in shell.held()), what=shell.held)
    until(lambda: "alpha" not in shell.shows(*sessions, picture="answered"), 60)
    if kind is Gnome:
        shell.xdotool("key", "super+v")
        shell.shows(*sessions, "Clear", picture="list")
    for session in sessions.values():
        session.answer()
    until(lambda: not any("permission" in each or "waiting" in each for each in shell.held()), what=shell.held)
    if kind is Plasma:
        shell.shows("golf")


@pytest.mark.parametrize("kind", [Gnome, Plasma, Xfce])
def test_a_redraw_a_press_and_a_click(laptop, kind):
    shell, screen = kind(laptop), RemoteScreen(laptop)
    handle = screen.show("heron: asks", "make", id="asked", kind="permission", buttons={"y1": "Allow", "n1": "Deny"})
    shell.shows("make", "Allow")
    screen.redraw(
        handle, "heron: asks", "install", id="asked", kind="permission", buttons={"y2": "Allow", "n2": "Deny"}
    )
    read = shell.shows("install", "Allow", picture="buttons")
    assert "make" not in read
    shell.xdotool("mousemove", *read["Allow"], "sleep", 1, "click", 1, "mousemove", 10, 600)
    assert until(lambda: screen.presses) == [("asked", "y2")]
    until(lambda: not shell.held(), what=shell.held)

    screen.show("egret: asks", "make", id="clicked", kind="question")
    target = "there" if kind is Xfce else "egret"  # Xfce draws a button, "Go there"
    shell.xdotool("mousemove", *shell.shows(target)[target], "sleep", 1, "click", 1)
    assert until(lambda: screen.clicks) == ["clicked"]


def test_on_gnome_a_prompt_gives_way_to_another_programs_banner(laptop):
    shell, screen = Gnome(laptop), RemoteScreen(laptop)
    shell.xdotool("mousemove_relative", 1, 1)  # the person is at work when it comes
    screen.show("heron: asks", kind="permission")
    laptop.execute(programs.debian("notify-send", "libnotify-bin"), "--urgency=critical", "Meeting soon")
    shell.shows("heron")
    until(lambda: shell.xdotool("mousemove_relative", 1, 1) or "Meeting" in shell.words(), 60)
    assert any("heron: asks" in each for each in shell.held())


def test_on_plasma_an_expired_banner_is_in_the_history(laptop, monkeypatch):
    monkeypatch.setattr(Plasma, "popup_seconds", 25)
    laptop.env["DISPLAY"] = "that of the session in which it was installed"
    screens.set_up_backends(laptop)
    shell = Plasma(laptop)
    RemoteScreen(laptop).show("heron: done")
    shell.shows("heron")
    until(lambda: shell.xdotool("mousemove_relative", 1, 1) or "heron" not in shell.words(), 90)
    for bell in range(950, 860, -10):  # its place in the tray varies
        shell.xdotool("mousemove", bell, 778, "click", 1, "sleep", 2)
        if "heron" in shell.words("history"):
            return
    pytest.fail("the history does not have it")


def test_on_xfce_a_prompt_from_during_do_not_disturb_comes_after_it(installed):
    shell = Xfce(installed)
    shell.set_quiet("true")
    centre = listen(installed)
    installed.session().prompt().ask()
    (entry,) = until(lambda: json.loads(installed.run("history", "--json").stdout))
    assert (entry["outcome"], shell.held(), centre.notes("played")) == ("held", [], [])
    shell.set_quiet("false")
    shell.shows("heron")
