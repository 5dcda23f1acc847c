"""The contract that every backend keeps. dunst is real; macOS and Windows are the stand-ins of rigs/desk/stand_ins."""

import html
import os
import signal
from importlib.metadata import entry_points

import psutil
import pytest

from tailbell.core import events
from tests.rigs import programs
from tests.rigs.desk import screens
from tests.rigs.desk.desktop import Desktop
from tests.rigs.desk.screens import RemoteScreen, UndeliveredError
from tests.rigs.waiting import until

pytestmark = pytest.mark.system

AWKWARD = [
    'say "hi"\\',
    "-draft",
    "--help",
    "[v2] <a&b> &amp;",
    "\\n (x) {y} 'z' %s",
    "$(touch pwned) `touch pwned`",
    '"); os.exit(1) --]]',
    "✅ 雨燕",
]


class Stage:
    """A backend, and the system that it draws on. The flags say what that system lets it do."""

    name = program = ""
    withdraws = redraws = outlives = clicks = sounds = can_fail = is_confirmed = True
    marks_urgency = has_buttons = False

    def __init__(self, machine):
        self.machine = machine
        machine.env["TAILBELL_RENDERER"] = self.name
        self.set_up()
        self.screen = RemoteScreen(machine)

    def given(self):
        return [(each["title"], each["body"]) for each in self.centre.notes("given") if each["name"] != "self-test"]

    def count(self):
        return len(self.centre.up())

    def heard(self):
        return [each["sound"] for each in self.centre.notes("given") if each["sound"]]

    def urgencies(self):
        return [each["urgent"] for each in self.centre.notes("given")]

    def click(self):
        self.centre.click(self.centre.notes("given")[-1]["name"])

    def labels(self):
        return [each["label"] for each in self.centre.notes("given")[-1].get("buttons", [])]

    def press(self, label):
        self.centre.click(self.centre.notes("given")[-1]["name"], self.labels().index(label))

    def close_by_hand(self):
        self.centre.remove(self.centre.notes("given")[-1]["name"])

    def set_broken(self, broken):
        self.centre.set(f"{self.program or self.name} refuses", broken)

    def hang(self):
        self.centre.set(f"{self.program or self.name} hangs")


class MacStage(Stage):
    def set_up(self):
        self.centre = screens.mac(self.machine, self.name)


class PlaysItself:
    def heard(self):
        return [each["file"] for each in self.centre.notes("played")]


class App(Stage):
    name = "desktop-notifier"
    has_buttons = True

    def set_up(self):
        self.centre = screens.mac(self.machine, "codesign")
        self.centre.set("allowed")
        assert "passed its self-test" in screens.set_up_backends(self.machine)


class TerminalNotifier(MacStage):
    name = "terminal-notifier"

    def click(self):
        self.machine.execute("sh", "-c", self.centre.notes("given")[-1]["run"])


class TerminalNotifier2(PlaysItself, TerminalNotifier):
    is_confirmed = False

    def set_up(self):
        super().set_up()
        self.centre.set("terminal-notifier 2")


class Osascript(PlaysItself, MacStage):
    name = "osascript"
    withdraws = redraws = outlives = clicks = is_confirmed = False


class Alerter(PlaysItself, MacStage):
    name = "alerter"
    has_buttons, is_confirmed = True, False

    def close_by_hand(self):
        super().close_by_hand()
        until(lambda: not psutil.pid_exists(self.centre.notes("given")[-1]["pid"]))


class Hammerspoon(PlaysItself, Stage):
    name, program = "hammerspoon", "hs"

    def set_up(self):
        self.machine.provide(programs.debian("lua5.4"))
        self.centre = screens.mac(self.machine, "hs", "afplay")

    def click(self):
        self.lua("click(#canvases, 100, 40)")

    def close_by_hand(self):
        self.lua("click(#canvases, canvases[1].frame.w - 10, 10)")

    def lua(self, code):
        assert self.machine.execute("hs", "-a", "-q", "-c", code).stderr == ""


class Toast(Stage):
    name = "desktop-notifier"
    marks_urgency = has_buttons = True

    def set_up(self):
        self.centre = screens.stand_ins(self.machine, pretend="Windows")
        self.centre.set("plyer refuses")


class Balloon(Stage):
    name = "plyer"
    outlives = redraws = clicks = sounds = is_confirmed = False

    def set_up(self):
        self.centre = screens.stand_ins(self.machine, pretend="Windows")
        self.centre.set("desktop-notifier refuses")


class Wsl(Stage):
    name, program = "wsl", "powershell.exe"
    clicks, marks_urgency = False, True

    def set_up(self):
        self.machine.env |= {
            "WSL_DISTRO_NAME": "Debian",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.machine.root}/no",
        }
        self.centre = screens.stand_ins(self.machine, "powershell.exe")


class Dunst(PlaysItself, Stage):
    name = "desktop-notifier"
    marks_urgency = has_buttons = True

    def set_up(self):
        programs.debian("ogginfo", "vorbis-tools", "sound-theme-freedesktop")  # for the theme, which has no program
        self.desktop, self.centre = Desktop(self.machine), screens.stand_ins(self.machine, "pw-play")

    def given(self):
        bodies = self.desktop.given("body")
        assert not any("<" in body for body in bodies)  # dunst would take it for markup
        return list(zip(self.desktop.titles(), map(html.unescape, bodies), strict=False))

    def count(self):
        return self.desktop.displayed()

    def urgencies(self):
        return [each == "CRITICAL" for each in self.desktop.given("urgency")]

    def click(self):
        self.desktop.click()

    def labels(self):
        return [label for label in self.desktop.labels() if label != "Go there"]

    def press(self, label):
        self.desktop.press(label)

    def close_by_hand(self):
        self.desktop.control("close")

    def set_broken(self, broken):
        self.desktop.stop_daemon() if broken else self.desktop.start_daemon()

    def hang(self):
        os.kill(self.desktop.daemon.pid, signal.SIGSTOP)


class Console(Stage):
    name = "console"
    outlives = redraws = clicks = sounds = can_fail = False

    def set_up(self):
        pass

    def given(self):
        lines = [line[10:] for line in self.screen.printed]
        return list(zip(lines[::2], lines[1::2], strict=False))

    def count(self):
        withdrawn = sum("withdrawn: " in line for line in self.screen.printed)
        return (len(self.screen.printed) - withdrawn) // 2 - withdrawn


STAGES = [
    App,
    TerminalNotifier,
    TerminalNotifier2,
    Osascript,
    Alerter,
    Hammerspoon,
    Toast,
    Balloon,
    Wsl,
    Dunst,
    Console,
]


def stages(ability="name"):
    return pytest.mark.parametrize("stage", [each for each in STAGES if getattr(each, ability)], indirect=True)


@pytest.fixture
def stage(request, laptop):
    return request.param(laptop)


def test_every_backend_is_held_to_the_contract():
    assert {each.name for each in STAGES} == entry_points(group="tailbell.backends").names


@stages()
def test_a_check_shows_nothing_and_text_stays_text(stage):
    assert stage.screen.call("check") is None
    assert stage.screen.chosen() == stage.name
    for count, text in enumerate(AWKWARD, 1):
        assert stage.screen.show(text, text, id=text).startswith(stage.name + " ")
        until(lambda count=count: len(stage.given()) == count)
    assert stage.given() == [(text, text) for text in AWKWARD]
    assert not (stage.machine.home / "pwned").exists()


@stages()
def test_the_longest_and_the_emptiest_banner_show(stage):
    stage.screen.show("🔔" * 120, "雨" * 400, id="outage-" + "long" * 20)
    until(stage.given)
    stage.screen.show("only a title", "", kind="a kind from a later version")
    until(lambda: len(stage.given()) == 2)
    (title, body), (_, nothing) = stage.given()
    assert (title[:31], body[:255], nothing.strip()) == ("🔔" * 31, "雨" * 255, "")


@stages("withdraws")
def test_withdrawing_takes_that_banner_alone(stage):
    first, second = stage.screen.show("first", id="ALL"), stage.screen.show("second")
    until(lambda: stage.count() == 2)
    stage.screen.call("withdraw", first)
    until(lambda: stage.count() == 1)
    stage.screen.call("withdraw", second)
    until(lambda: stage.count() == 0)
    assert stage.screen.call("withdraw", second) is None  # a spent handle


@stages("outlives")
def test_a_later_process_withdraws_what_a_killed_one_showed(stage):
    handle = stage.screen.show(kind="question")
    until(lambda: stage.count() == 1)
    stage.screen.process.kill()
    stage.screen.process.wait()
    assert stage.count() == 1
    RemoteScreen(stage.machine).call("withdraw", handle)
    until(lambda: stage.count() == 0)


@stages("clicks")
def test_a_click_reports_the_notice(stage):
    stage.screen.show(id="it's; touch pwned")
    until(lambda: stage.count() == 1)
    stage.click()
    assert until(lambda: stage.screen.clicks) == ["it's; touch pwned"]
    assert not (stage.machine.home / "pwned").exists()


@stages("redraws")
def test_a_redraw_replaces_the_banner_in_silence_and_brings_back_none_that_was_closed(stage):
    stage.machine.configure(voice=1)
    handle = stage.screen.show("asks for Bash", "first", id="first", kind="permission", silent=True)
    for notice_id in ("first", "second"):
        handle = stage.screen.redraw(handle, "asks for Edit", notice_id, id=notice_id, kind="permission")
        until(lambda now=notice_id: stage.given()[-1] == ("asks for Edit", now) and stage.count() == 1)
    stage.screen.call("withdraw", handle)
    until(lambda: stage.count() == 0)

    handle = stage.screen.show("closed", silent=True)
    until(lambda: stage.count() == 1 and stage.given()[-1][0] == "closed")
    stage.close_by_hand()
    until(lambda: stage.count() == 0)
    stage.screen.redraw(handle, "back again")
    stage.screen.finish()
    assert (stage.count(), stage.given()[-1][0]) == (0, "closed")
    assert (stage.heard(), stage.centre.notes("spoken")) == ([], [])


@pytest.mark.parametrize("stage", [Osascript, Balloon], indirect=True)
def test_a_backend_that_cannot_redraw_shows_nothing_more(stage):
    handle = stage.screen.show("first", "")
    assert stage.screen.redraw(handle, "second", "") == handle
    assert [title for title, _ in stage.given()] == ["first"]


@stages("has_buttons")
def test_a_press_reports_the_notice_and_the_key_that_the_banner_has_now(stage):
    assert stage.screen.call("max_buttons") >= 3
    handle = stage.screen.show(id="old", kind="permission", buttons={"yes 1": "Allow", "no 1": "Deny"})
    stage.screen.redraw(handle, id="new", kind="permission", buttons={"default": "Allow", "no, [2] <&>": "Deny"})
    until(lambda: len(stage.given()) == 2 and stage.count() == 1)
    assert sorted(stage.labels()) == ["Allow", "Deny"]
    stage.press("Deny")
    assert until(lambda: stage.screen.presses) == [("new", "no, [2] <&>")]

    stage.screen.show(id="alone", kind="question", buttons={"default": "-雨 & <b>"})
    until(lambda: len(stage.given()) == 3)
    stage.press("-雨 & <b>")
    until(lambda: len(stage.screen.presses) == 2)
    assert (stage.screen.presses[1], stage.screen.clicks) == (("alone", "default"), [])


@stages("can_fail")
def test_a_banner_has_all_of_its_buttons_or_none_and_a_doubt_is_told(stage):
    most = stage.screen.call("max_buttons")
    handle = stage.screen.show(buttons={str(key): f"Option {key}" for key in range(most + 1)})
    until(stage.given)
    assert (bool(most), stage.labels()) == (stage.has_buttons, [])
    assert bool(stage.screen.call("doubt", handle)) != stage.is_confirmed


@stages("sounds")
def test_each_kind_has_its_own_sound_and_silence_is_kept(stage):
    stage.screen.show(silent=True)
    for settings in ({"sound": 0}, {"sound_done": "off"}):
        stage.machine.configure(**settings)
        stage.screen.show()
    stage.machine.configure()
    for kind in events.KINDS:
        stage.screen.show(kind=kind)
    stage.screen.finish()
    until(lambda: len(stage.given()) == 3 + len(events.KINDS))
    assert len(stage.heard()) == len(set(stage.heard())) == len(events.KINDS)


@stages("marks_urgency")
def test_only_prompts_are_urgent(stage):
    for kind in events.KINDS:
        stage.screen.show(kind=kind)
    until(lambda: len(stage.urgencies()) == len(events.KINDS))
    assert stage.urgencies() == [kind in events.PROMPT_KINDS for kind in events.KINDS]


@stages("can_fail")
def test_a_refusal_is_never_success_and_it_recovers(stage):
    stage.set_broken(True)
    with pytest.raises(UndeliveredError, match=rf"^{stage.name}: \w+"):
        stage.screen.show()
    assert stage.given() == []
    assert stage.screen.printed == []  # no fall to the console
    stage.set_broken(False)
    stage.screen.show("again", "now")
    assert until(stage.given) == [("again", "now")]


@stages("can_fail")
def test_a_hang_ends_at_the_deadline(stage):
    stage.hang()
    with pytest.raises(UndeliveredError, match=f"^{stage.name}: [^;]* did not answer within"):
        stage.screen.show()


@pytest.mark.parametrize("stage", [Hammerspoon], indirect=True)
def test_hammerspoon_stacks_alerts_and_closes_one_or_all(stage):
    for _ in range(3):
        stage.screen.show()
    stage.lua("assert(canvases[2].place.y > canvases[1].place.y + canvases[1].frame.h)")
    stage.lua("click(1, canvases[1].frame.w - 10, 10)")
    assert stage.centre.up() == ["2", "3"]
    stage.lua("hotkeys['alt+escape'](); assert(next(hotkeys) == nil)")
    assert stage.count() == 0
    stage.screen.show(id="the only click")
    stage.click()
    assert until(lambda: stage.screen.clicks) == ["the only click"]


@pytest.mark.parametrize("stage", [TerminalNotifier], indirect=True)
def test_a_click_with_no_listener_neither_hangs_nor_leaves_a_file(stage):
    stage.screen.show()
    stage.screen.finish()
    stage.click()
    stage.machine.run("uninstall")
    stage.click()
    assert not list(stage.machine.home.rglob("clicks"))
