"""What install, doctor, status and history say on a Mac whose banners may go unseen. macOS is a stand-in."""

import json

import pytest

from tests.rigs.desk import screens
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def mac(laptop):
    centre = screens.mac(laptop, "launchctl", "codesign", "osascript")
    centre.set("Script Editor is not allowed")
    return centre


def backend_findings(machine):
    checks = json.loads(machine.run("doctor", "--json", status=None).stdout)["checks"]
    return [(each["state"], f"{each['detail']} {each['fix']}") for each in checks if each["check"] == "backend"]


def test_a_missed_request_is_never_taken_for_success_and_is_mended_in_the_settings_alone(laptop, mac):
    mac.set("request expires")
    printed = laptop.run("install", "--agent=claude").stdout
    assert "was shown" not in printed
    assert "unconfirmed" in printed
    assert "- desktop-notifier: macOS does not allow its notifications. Turn them on" in printed
    assert (mac.up(), len(until(lambda: mac.notes("played")))) == ([], 1)
    assert [each["outcome"] for each in json.loads(laptop.run("history", "--json").stdout)] == ["unconfirmed"]
    assert "Banners come from osascript" in laptop.run("status").stdout
    state, text = backend_findings(laptop)[-1]
    assert (state, "fell to osascript" in text, "System Settings" in text) == ("broken", True, True)

    mac.set("refused", on=False)
    mac.set("allowed")
    laptop.session().prompt().ask()
    until(mac.up)
    until(lambda: "osascript" not in laptop.run("status").stdout)
    assert [state for state, _ in backend_findings(laptop)] == ["ok"]


@pytest.mark.parametrize(("last_answer", "status"), [("y", 0), ("n", 1)])
def test_in_a_terminal_install_asks_and_walks_to_the_fix(laptop, mac, last_answer, status):
    mac.set("person refuses")
    terminal = Terminal(laptop, f'{laptop.tailbell} install; echo "ended with $?"; cat', size=(200, 50))
    terminal.shows("Did you see it?")
    terminal.press("n", "Enter")
    terminal.shows("Send another")
    assert "allow notifications and choose the style" in terminal.screen()
    assert [each["address"].rpartition("=")[2] for each in mac.notes("opened")] == ["io.github.tailbell"] * 2

    mac.set("refused", on=False)
    mac.set("allowed")
    terminal.press(last_answer, "Enter")
    if last_answer == "y":
        until(lambda: terminal.screen().count("Did you see it?") == 2)
        assert len(mac.up()) == 1
        terminal.press("y", "Enter")
    terminal.shows(f"ended with {status}")


def test_settings_that_make_banners_easy_to_miss_are_named(laptop, mac):
    mac.set("style banners")
    mac.set("sound off")
    printed = laptop.run("install").stdout
    for advice in ("A test notification was shown", "choose Alerts", "make no sound"):
        assert advice in printed
    assert [state for state, _ in backend_findings(laptop)] == ["ok", "note", "note"]


def test_an_unconfirmed_backend_that_the_person_chose_is_no_fault(laptop, mac):
    laptop.install()
    laptop.configure(renderer="osascript")
    ((state, text),) = backend_findings(laptop)
    assert (state, "unconfirmed" in text) == ("note", True)
    assert "sent, but osascript" in laptop.run("doctor", "--test", status=None).stdout


def test_the_consoles_test_banner_stays_out_of_the_json(installed):
    done = installed.run("doctor", "--test", "--json", status=None)
    assert ("test screen", "ok") in [(each["check"], each["state"]) for each in json.loads(done.stdout)["checks"]]
    assert "tailbell" in done.stderr
