"""Tailbell.app and its permission. macOS is the stand-in of rigs/desk/stand_ins/cocoa.py."""

import plistlib
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.rigs.desk import screens
from tests.rigs.desk.screens import RemoteScreen
from tests.rigs.waiting import until

pytestmark = pytest.mark.system

APP = "Applications/Tailbell.app/Contents"
PANE = "x-apple.systempreferences:com.apple.Notifications-Settings.extension?id=io.github.tailbell"


def drawn_by(centre):
    return [each["by"] for each in centre.notes("given") if each["name"] != "self-test"]


@pytest.fixture
def mac(laptop):
    return screens.mac(laptop, "codesign", "terminal-notifier", "osascript")


def test_the_app_is_built_once_and_again_when_python_changes(laptop, mac):
    mac.set("allowed")
    assert screens.set_up_backends(laptop).startswith("Built ~/Applications/Tailbell.app")
    assert mac.up() == []  # the self-test's notification is gone
    info = plistlib.loads((laptop.home / APP / "Info.plist").read_bytes())
    assert (info["CFBundleIdentifier"], info["LSUIElement"]) == ("io.github.tailbell", True)
    icon = (laptop.home / APP / f"Resources/{info['CFBundleIconFile']}.icns").read_bytes()
    assert (icon[:4], int.from_bytes(icon[4:8]), icon[8:12], icon[17:20]) == (b"icns", len(icon), b"ic09", b"PNG")
    assert screens.set_up_backends(laptop) == ""

    screen = RemoteScreen(laptop)
    screen.show(kind="permission")
    screen.finish()
    last = mac.notes("given")[-1]
    assert (last["by"], last["sound"], last["urgent"]) == ("desktop-notifier", "Sosumi.aiff", False)
    assert laptop.execute("codesign", "--verify", "--strict", (laptop.home / APP).parent).returncode == 0

    laptop.write(f"{APP}/Info.plist", plistlib.dumps(info | {"TailbellInterpreter": "an older Python"}))
    assert RemoteScreen(laptop).chosen() == "desktop-notifier"
    assert plistlib.loads((laptop.home / APP / "Info.plist").read_bytes()) == info


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("codesign refuses", "codesign ended with status 1"),
        ("app aborts", "status 134: NSInternalInconsistencyException"),
        ("no bundle", "does not take Tailbell.app for an application"),
        ("error in scheduling", "UNErrorDomain"),
        ("dropped in silence", "did not take the notification"),
    ],
)
def test_an_app_that_fails_its_self_test_is_not_used(laptop, mac, fault, reason):
    mac.set("allowed")
    mac.set(fault)
    assert reason in screens.set_up_backends(laptop)
    RemoteScreen(laptop).show()
    assert drawn_by(mac) == ["terminal-notifier"]


def test_the_request_is_described_and_made_once_with_no_terminal(laptop, mac):
    printed = screens.set_up_backends(laptop)
    assert printed.index("open Options, and choose Allow") < printed.index("passed its self-test")
    assert screens.set_up_backends(laptop) == ""
    RemoteScreen(laptop).show()
    assert (drawn_by(mac), len(mac.notes("prompts")), mac.notes("opened")) == (["desktop-notifier"], 1, [])


@pytest.mark.parametrize(
    ("switch", "reason"),
    [("person refuses", "Turn them on"), ("request expires", "Turn them on"), ("style none", "style is None")],
)
def test_a_refusal_opens_the_settings_and_a_change_there_counts_at_once(laptop, mac, switch, reason):
    mac.set(switch)
    assert reason in screens.set_up_backends(laptop)
    assert mac.notes("opened") == [{"address": PANE}]
    screen = RemoteScreen(laptop)
    screen.show()
    for each in (switch, "refused"):
        mac.set(each, on=False)
    mac.set("allowed")
    screen.show()
    assert (drawn_by(mac), len(mac.notes("prompts"))) == (["terminal-notifier", "desktop-notifier"], 1)


def test_the_listener_never_asks(laptop, mac):
    screens.set_up_backends(laptop)
    mac.set("allowed", on=False)
    screen = RemoteScreen(laptop)
    screen.show()
    assert "has not yet asked" in screen.call("reasons")["desktop-notifier"]
    assert (drawn_by(mac), len(mac.notes("prompts"))) == (["terminal-notifier"], 1)


def test_a_bundle_that_launch_services_does_not_know_is_registered_and_started_anew(laptop, mac):
    mac.set("registration is lost once")
    assert "passed its self-test" in screens.set_up_backends(laptop)
    mac.set("registered", on=False)
    RemoteScreen(laptop).show()
    assert drawn_by(mac) == ["desktop-notifier"]
    laptop.run("uninstall")
    assert not mac.has("registered")


def test_the_active_application_still_gets_its_banner(laptop, mac):
    screens.set_up_backends(laptop)
    mac.set("app is active")
    RemoteScreen(laptop).show()
    assert drawn_by(mac) == ["desktop-notifier"]


def test_buttons_need_an_unlocked_screen_and_outlast_a_second_process(laptop, mac):
    screens.set_up_backends(laptop)
    screen, doctor = RemoteScreen(laptop), RemoteScreen(laptop)
    handle = screen.show(id="asked", buttons={"yes": "Allow", "no": "Deny"}).split()[1]
    assert [each["works_when_locked"] for each in mac.latest(handle)["buttons"]] == [False, False]
    doctor.finish()
    later = RemoteScreen(laptop)
    assert later.chosen() == "desktop-notifier"
    later.finish()
    mac.click(handle, button=1)
    assert until(lambda: screen.presses) == [("asked", "no")]


def test_a_click_that_starts_the_bundle_with_no_arguments_reaches_the_listener(laptop, mac):
    screens.set_up_backends(laptop)
    screen = RemoteScreen(laptop)
    handle = screen.show(id="clicked late").split()[1]
    (app,) = psutil.Process(screen.process.pid).children()
    app.kill()
    until(lambda: not app.is_running())
    mac.click(handle)

    # As Launch Services starts it. Python imports only one sitecustomize, so the stand-ins' runs the bundle's.
    variables = plistlib.loads((laptop.home / APP / "Info.plist").read_bytes())["LSEnvironment"]
    variables["THEN_SITECUSTOMIZE"] = variables.pop("PYTHONPATH")
    assert laptop.execute(laptop.home / APP / "MacOS/Tailbell", env=variables).stderr == ""
    assert until(lambda: screen.clicks) == ["clicked late"]
    assert laptop.execute("codesign", "--verify", "--strict", (laptop.home / APP).parent).returncode == 0


def test_the_copy_starts_in_an_environment_that_was_made_through_a_symlink(laptop, mac):
    """Such an environment records the symlink's folder as its home, where no Python's library is to be found."""
    environment = laptop.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (environment / "pyvenv.cfg").write_text(f"home = {laptop.bin}\ninclude-system-site-packages = false\n")
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "tests.pth").write_text(f"import site; site.addsitedir({str(Path(psutil.__file__).parents[1])!r})\n")
    assert "passed its self-test" in screens.set_up_backends(laptop, python=environment / "bin/python")


def test_an_app_that_died_is_started_again(laptop, mac):
    mac.set("allowed")
    screens.set_up_backends(laptop)
    screen = RemoteScreen(laptop)
    screen.show()
    (app,) = psutil.Process(screen.process.pid).children()
    app.kill()
    until(lambda: not app.is_running())
    screen.show()
    assert drawn_by(mac) == ["desktop-notifier"] * 2
    screen.process.kill()
    until(lambda: not laptop.processes())  # it ends with the listener


def test_another_programs_app_of_that_name_is_left_alone(laptop, mac):
    theirs = laptop.write(f"{APP}/Info.plist", plistlib.dumps({"CFBundleIdentifier": "com.example.tailbell"}))
    assert "is another program's" in screens.set_up_backends(laptop)
    laptop.run("uninstall")
    assert b"com.example" in theirs.read_bytes()
