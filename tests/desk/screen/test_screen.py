"""Choosing among backends, and speech. macOS and Windows are the stand-ins of rigs/desk/stand_ins."""

import contextlib
import re
import sys
from pathlib import Path

import psutil
import pytest

from tests.rigs.desk import screens
from tests.rigs.desk.screens import RemoteScreen, UndeliveredError
from tests.rigs.waiting import until


def drawn_by(centre):
    return [each["by"] for each in centre.notes("given") if each["name"] != "self-test"]


def is_delivered(screen):
    with contextlib.suppress(UndeliveredError):
        return screen.show()


@pytest.fixture
def mac(laptop):
    return screens.mac(laptop, "codesign", "terminal-notifier", "osascript", "say")


def test_a_mac_falls_from_the_app_to_terminal_notifier_to_osascript(laptop, mac):
    mac.set("allowed")
    screens.set_up_backends(laptop)
    screen = RemoteScreen(laptop)
    handles = []
    for name in ("desktop-notifier", "terminal-notifier", "osascript"):
        assert (screen.chosen(), screen.call("check")) == (name, None)
        handles.append(screen.show())
        mac.set(f"{name} refuses")
    assert drawn_by(mac) == ["desktop-notifier", "terminal-notifier", "osascript"]

    reasons = "desktop-notifier: .*System Settings.*; terminal-notifier: .*out of order; osascript: .*out of order"
    with pytest.raises(UndeliveredError, match=reasons) as failure:
        screen.show()
    assert (screen.chosen(), screen.call("check")) == (None, str(failure.value))
    screen.call("withdraw", handles[0])  # by the backend that showed it, whichever is first now
    assert len(mac.up()) == 2


def test_windows_falls_to_plyer(laptop):
    centre = screens.stand_ins(laptop, pretend="Windows")
    screen = RemoteScreen(laptop)
    screen.show()
    centre.set("desktop-notifier refuses")
    screen.show()
    assert drawn_by(centre) == ["desktop-notifier", "plyer"]


@pytest.mark.system
def test_a_hung_backend_is_killed_and_holds_up_only_one_banner(laptop, mac):
    mac.set("terminal-notifier hangs")
    screen = RemoteScreen(laptop)
    for _ in range(3):
        screen.show()
    assert drawn_by(mac) == ["osascript"] * 3
    (hung,) = mac.notes("hung")
    assert not psutil.pid_exists(hung["pid"])

    mac.set("terminal-notifier hangs", on=False)
    mac.set("osascript refuses")
    until(lambda: is_delivered(screen))
    assert drawn_by(mac)[-1] == "terminal-notifier"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("alerter", "brew install"), ("plyer", "only for Windows"), ("growl", "no such backend.*hammerspoon")],
)
def test_a_named_backend_that_fails_loses_no_banner_and_is_a_fault(laptop, mac, name, reason):
    screen = RemoteScreen(laptop)
    laptop.configure(renderer=name)  # while it runs
    screen.show()
    assert drawn_by(mac) == ["terminal-notifier"]
    problem = screen.call("check")
    assert problem.startswith(name)
    assert problem.endswith("terminal-notifier: used meanwhile")
    assert re.search(reason, problem)


def test_a_third_partys_backend_that_crashes_is_passed_over(laptop):
    metadata = "Metadata-Version: 2.1\nName: toaster\nVersion: 1\n"
    laptop.write("site/toaster-1.dist-info/METADATA", metadata)
    laptop.write("site/toaster-1.dist-info/entry_points.txt", "[tailbell.backends]\ntoaster = toaster:Toaster\n")
    source = "from tailbell.desk.backend import Backend\nclass Toaster(Backend):\n    show = lambda *_: 1 / 0\n"
    laptop.write("site/toaster.py", source)
    centre = screens.mac(laptop, "osascript")
    laptop.env["PYTHONPATH"] += f":{laptop.home}/site"
    laptop.configure(renderer="toaster")
    screen = RemoteScreen(laptop)
    screen.show()
    assert drawn_by(centre) == ["osascript"]
    centre.set("osascript refuses")
    with pytest.raises(UndeliveredError, match=r"^toaster: ZeroDivisionError"):
        screen.show()


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ([], "console"),
        (["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "SSH_CONNECTION"], "console"),
        (["DBUS_SESSION_BUS_ADDRESS", "DISPLAY"], None),
        (["DBUS_SESSION_BUS_ADDRESS"], None),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="D-Bus")
def test_the_console_is_only_for_where_there_is_no_desktop(laptop, variables, chosen):
    laptop.env |= dict.fromkeys(variables, f"unix:path={laptop.root}/no-bus")
    assert RemoteScreen(laptop).chosen() == chosen


def test_only_the_chosen_kinds_are_spoken_and_only_their_titles(laptop, mac):
    laptop.configure(voice="question,error", voice_name="Samantha")
    screen = RemoteScreen(laptop)
    screen.show("not chosen", kind="done")
    screen.show("silent", kind="question", silent=True)
    screen.show("-o [[volm 0]] asks", "a preview", kind="question")
    until(lambda: mac.notes("spoken"))
    laptop.configure(voice=1, sound=0)
    screen.show("all sound is off")
    laptop.configure(voice=1, voice_name="Nobody")
    screen.show("in the usual voice")
    screen.finish()
    assert [(each["text"].split(), each["voice"]) for each in mac.notes("spoken")] == [
        (["-o", "volm", "0", "asks"], "Samantha"),
        (["in", "the", "usual", "voice"], ""),
    ]


@pytest.mark.parametrize(
    ("pretend", "program"), [("Linux", "spd-say"), ("Linux", "espeak-ng"), ("Windows", "powershell.exe")]
)
def test_speech_on_other_systems(laptop, pretend, program):
    centre = screens.stand_ins(laptop, program, pretend=pretend)
    laptop.configure(voice=1, voice_name="Zira")
    screen = RemoteScreen(laptop)
    screen.show("--stop '$(x)' 雨燕")
    screen.finish()
    assert centre.notes("spoken") == [{"text": "--stop '$(x)' 雨燕", "voice": "Zira"}]


@pytest.mark.parametrize(("respect", "readable", "spoken"), [(1, True, 0), (0, True, 1), (1, False, 1)])
def test_no_speech_during_a_focus(laptop, mac, respect, readable, spoken):
    screens.turn_on_focus(laptop) if readable else laptop.write("Library/DoNotDisturb/DB/Assertions.json", "[")
    laptop.configure(voice=1, respect_focus=respect)
    screen = RemoteScreen(laptop)
    screen.show()
    screen.finish()
    assert (len(mac.notes("given")), len(mac.notes("spoken"))) == (1, spoken)


@pytest.mark.parametrize(("respect", "played"), [(1, []), (0, ["Glass.aiff"])])
def test_a_banner_that_macos_drops_unseen_is_doubted_and_still_heard(laptop, respect, played):
    centre = screens.mac(laptop, "osascript")
    centre.set("Script Editor is not allowed")
    screens.turn_on_focus(laptop)
    laptop.configure(respect_focus=respect)
    screen = RemoteScreen(laptop)
    assert "even when macOS drops" in screen.call("doubt", screen.show())
    screen.finish()
    assert (drawn_by(centre), [Path(each["file"]).name for each in centre.notes("played")]) == ([], played)


def test_terminal_notifier_3_is_never_made_to_ask_within_a_deadline(laptop, mac):
    mac.set("terminal-notifier not asked")
    screen = RemoteScreen(laptop)
    screen.show()
    assert (drawn_by(mac), mac.notes("prompts")) == (["osascript"], [])
    assert "run: terminal-notifier -message" in screen.call("reasons")["terminal-notifier"]


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
def test_the_library_loads_on_a_python_without_event_loop_policies(laptop, system):
    centre = screens.stand_ins(laptop, "codesign", "lsregister", pretend=system)
    laptop.env["PRETEND_NO_LOOP_POLICY"] = "1"
    screens.set_up_backends(laptop)
    RemoteScreen(laptop).show()
    assert drawn_by(centre) == ["desktop-notifier"]


def test_during_a_focus_hammerspoon_leaves_the_banner_to_macos(laptop):
    centre = screens.mac(laptop, "hs", "afplay", "osascript")
    screens.turn_on_focus(laptop)
    laptop.configure(renderer="hammerspoon")
    screen = RemoteScreen(laptop)
    screen.show(kind="permission")
    screen.finish()
    assert (drawn_by(centre), centre.notes("played")) == (["osascript"], [])
