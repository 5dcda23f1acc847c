"""The listener and a real dunst: restarts, freezes, Do Not Disturb and sound."""

import os
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tailbell.core.notices import Notice
from tailbell.core.outlet import Banner, Button
from tests.rigs import programs
from tests.rigs.desk import screens
from tests.rigs.desk.desktop import Desktop, start_bus
from tests.rigs.desk.screens import RemoteScreen, UndeliveredError
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def desktop(laptop):
    return Desktop(laptop)


def listen(machine):
    with (machine.root / "listener.err").open("a") as errors:
        return machine.start(machine.tailbell, "listen", stderr=errors)


def log(machine):
    return (machine.root / "listener.err").read_text()


def with_sounds(machine, *names):
    for name in ("complete", "bell"):
        machine.write(f".local/share/sounds/freedesktop/stereo/{name}.oga", "OggS")
    return screens.stand_ins(machine, *names)


def played(centre):
    return [(each["by"], Path(each["file"]).name) for each in centre.notes("played")]


def test_a_prompt_answered_while_the_listener_was_dead_is_withdrawn(installed, desktop):
    listener = listen(installed)
    answered, open_ = installed.session("heron").prompt().ask(), installed.session("egret").prompt().ask()
    until(lambda: desktop.displayed() == 2)
    (database,) = installed.home.rglob("history.sqlite")
    with closing(sqlite3.connect(database)) as history:
        until(lambda: history.execute("SELECT count(*) FROM history WHERE handle != ''").fetchone() == (2,))
    listener.kill()
    answered.answer()
    listen(installed)
    until(lambda: desktop.displayed() == 1)
    assert [each["summary"] for each in desktop.closed()] == ["heron: needs your permission"]
    open_.answer()
    until(lambda: desktop.displayed() == 0)
    assert len(desktop.titles()) == 2


@pytest.mark.parametrize("with_its_bus", [False, True])
def test_a_restarted_daemons_reused_number_is_never_closed(laptop, desktop, with_its_bus):
    screen = RemoteScreen(laptop)
    old = screen.show("old")
    desktop.stop_daemon()
    if with_its_bus:
        desktop.bus.kill()
        desktop.bus.wait()
        start_bus(laptop)
    desktop.start_daemon()
    new = screen.show("new", id="new")
    assert new.split()[-1] == old.split()[-1]
    screen.call("withdraw", old)
    until(lambda: desktop.displayed() == 1)
    assert desktop.closed() == []
    desktop.click()
    assert until(lambda: screen.clicks) == ["new"]


def test_a_prompt_waits_for_a_daemon_that_starts_late(installed, desktop):
    desktop.stop_daemon()
    listen(installed)
    installed.session().prompt().ask()
    until(lambda: "no notification daemon answers" in log(installed))
    desktop.start_daemon()
    until(lambda: desktop.displayed() == 1)
    assert "Traceback" not in log(installed)


def test_trying_without_a_daemon_leaks_no_connection(laptop, desktop):
    desktop.stop_daemon()
    screen = RemoteScreen(laptop)
    assert "such as dunst" in screen.call("check")
    before = psutil.Process(screen.process.pid).num_fds()
    for _ in range(20):
        with pytest.raises(UndeliveredError):
            screen.show()
    assert psutil.Process(screen.process.pid).num_fds() <= before + 2


def test_after_a_freeze_a_prompt_shows_once_and_an_answered_one_goes(installed, desktop):
    listen(installed)
    answered = installed.session("heron").prompt().ask()
    until(lambda: desktop.displayed() == 1)
    os.kill(desktop.daemon.pid, signal.SIGSTOP)
    installed.session("egret").prompt().ask()
    until(lambda: "did not answer within 5 s" in log(installed))
    answered.answer()
    until(lambda: "not withdrawn" in log(installed))
    os.kill(desktop.daemon.pid, signal.SIGCONT)
    until(lambda: len(desktop.titles()) == 2)
    installed.session("stork").prompt().ask()
    until(lambda: len(desktop.titles()) == 3)
    assert [title.partition(":")[0] for title in desktop.titles()] == ["heron", "egret", "stork"]
    until(lambda: desktop.displayed() == 2)


def test_a_later_process_withdraws_from_a_frozen_daemon_once_it_thaws(laptop, desktop):
    earlier, later = RemoteScreen(laptop), RemoteScreen(laptop)
    handles = [earlier.show(), earlier.show()]
    until(lambda: desktop.displayed() == 2)
    os.kill(desktop.daemon.pid, signal.SIGSTOP)
    for handle in handles:
        later.call("withdraw", handle)
    os.kill(desktop.daemon.pid, signal.SIGCONT)
    until(lambda: desktop.displayed() == 0)


def test_do_not_disturb_keeps_the_banner_for_later_and_all_quiet(laptop, desktop):
    centre = with_sounds(laptop, "pw-play", "espeak-ng")
    laptop.configure(voice=1)
    desktop.control("set-paused", "true")
    screen = RemoteScreen(laptop)
    screen.show()
    assert screen.call("is_muffled", screen.show(kind="permission"))
    screen.finish()
    assert (desktop.displayed(), desktop.control("count", "waiting")) == (0, "2")
    assert (played(centre), centre.notes("spoken")) == ([], [])

    laptop.configure(voice=1, respect_focus=0)
    screen = RemoteScreen(laptop)
    assert not screen.call("is_muffled", screen.show())
    screen.finish()
    assert (played(centre), len(centre.notes("spoken"))) == ([("pw-play", "complete.oga")], 1)
    desktop.control("set-paused", "false")
    until(lambda: desktop.displayed() == 3)
    assert "CRITICAL" not in desktop.given("urgency")


@pytest.mark.parametrize(
    ("players", "setting", "expected"),
    [
        (["aplay"], "Glass", []),
        (["aplay"], "~/chime.wav", [("aplay", "chime.wav")]),
        (["aplay", "paplay", "pw-play"], "bell", [("pw-play", "bell.oga")]),
        (["pw-play"], "Hero", [("pw-play", "complete.oga")]),
    ],
)
def test_a_sound_goes_to_a_player_that_can_play_it(laptop, desktop, players, setting, expected):
    centre = with_sounds(laptop, *players)
    laptop.write("chime.wav", "RIFF")
    laptop.configure(sound_done=setting)
    screen = RemoteScreen(laptop)
    screen.show()
    screen.finish()
    assert (played(centre), len(desktop.titles())) == (expected, 1)


def test_a_player_that_fails_is_replaced_and_one_that_hangs_holds_up_nothing(laptop, desktop):
    centre = with_sounds(laptop, "pw-play", "paplay")
    centre.set("pw-play refuses")
    screen = RemoteScreen(laptop)
    screen.show()
    assert until(lambda: played(centre)) == [("paplay", "complete.oga")]
    centre.set("pw-play hangs")
    screen.show()
    (hung,) = until(lambda: centre.notes("hung"))
    screen.show()
    assert psutil.pid_exists(hung["pid"])


@pytest.mark.parametrize("banners_on", ["true", "false"])
def test_a_daemon_like_cinnamons_plays_the_sound_and_gets_nothing_critical_when_quiet(laptop, banners_on):
    centre = with_sounds(laptop, "pw-play")
    laptop.script("gsettings", f"#!/bin/sh\necho {banners_on}\n")
    start_daemon_stand_in(laptop, centre)
    screen = RemoteScreen(laptop)
    screen.show("title", "a < b", kind="permission")
    screen.finish()
    hints = (
        {"urgency": 2, "sound-name": "dialog-warning"}
        if banners_on == "true"
        else {"urgency": 1, "suppress-sound": True}
    )
    hints["desktop-entry"] = "io.github.tailbell"
    assert centre.notes("notified") == [{"body": "a < b", "hints": hints, "timeout": 0}]
    assert played(centre) == []


def test_a_banner_that_comes_after_its_deadline_is_taken_back(laptop):
    centre = screens.stand_ins(laptop)
    start_daemon_stand_in(laptop, centre)
    centre.set("Notify waits")
    with pytest.raises(UndeliveredError, match="did not answer"):
        RemoteScreen(laptop).show()
    centre.set("Notify waits", on=False)
    assert until(lambda: centre.notes("closed")) == [{"number": 1}]


def start_daemon_stand_in(machine, centre):
    start_bus(machine)
    machine.start(sys.executable, Path(screens.__file__).with_name("stand_ins") / "daemon.py")
    until(lambda: centre.has("daemon runs"))


def test_no_banner_expires_where_the_daemon_keeps_none_and_the_desktop_entry_is_valid(laptop, desktop):
    screens.set_up_backends(laptop)
    entry = laptop.home / ".local/share/applications/io.github.tailbell.desktop"
    validated = laptop.execute(programs.debian("desktop-file-validate", "desktop-file-utils"), entry)
    assert (validated.returncode, validated.stdout) == (0, "")
    assert Path(entry.read_text().partition("Icon=")[2].splitlines()[0]).is_file()

    desktop.stop_daemon()
    (laptop.root / "dunstrc").write_text("[urgency_normal]\ntimeout = 10\n")
    desktop.start_daemon()
    RemoteScreen(laptop).show(kind="done")
    assert (until(lambda: desktop.given("timeout")), desktop.given("desktop_entry")) == (["0"], [entry.stem])


def test_a_press_counts_only_when_the_daemon_reports_it(laptop, desktop):
    from tailbell_backends.linux.stack import action_of

    screen = RemoteScreen(laptop)
    number = screen.show(id="asked", buttons={"yes": "Allow", "no": "Deny"}).split()[-1]
    action = action_of(Banner(Notice(id="asked"), "", ""), Button("yes", "Allow"))
    signal_ = ("/org/freedesktop/Notifications", "org.freedesktop.Notifications.ActionInvoked")
    assert (
        laptop.execute("dbus-send", "--type=signal", *signal_, f"uint32:{number}", f"string:{action}").returncode == 0
    )
    desktop.press("Deny")
    assert until(lambda: screen.presses) == [("asked", "no")]


def test_markup_is_drawn_as_text(installed, desktop):
    """With SCREENSHOT set, it leaves a picture there."""
    installed.configure(preview=1, min_seconds=0)
    listen(installed)
    installed.session("[v2] <a&b>").prompt().ask("grep '<b>Vec<T></b>' a && echo &amp;")
    until(lambda: desktop.displayed() == 1)
    installed.session("-draft").prompt().fail()
    installed.session('say "hi"').prompt().stop()
    until(lambda: desktop.displayed() == 3)
    if picture := os.environ.get("SCREENSHOT"):
        desktop.screenshot(picture)
    desktop.control("close-all")
    drawn = next(each["message"] for each in desktop.closed() if "permission" in each["summary"])
    assert "[v2] &lt;a&amp;b&gt;" in drawn
    assert "&lt;b&gt;Vec&lt;T&gt;&lt;/b&gt;" in drawn
    assert "&amp;amp;" in drawn
