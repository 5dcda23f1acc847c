"""Break each link, and see it named with its fix."""

import json
import shutil
import sys

import pytest

from tests.rigs.cluster.sshd import log_in
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
SETTINGS = ".claude/settings.json"


def doctor(machine, *options):
    done = machine.run("doctor", "--json", *options, status=None)
    answer = json.loads(done.stdout)
    assert done.returncode == (0 if answer["ok"] else 1)
    return answer["checks"]


def broken(machine, *options):
    checks = [each for each in doctor(machine, *options) if each["state"] == "broken"]
    return {(each["where"], each["check"]): f"{each['detail']} | {each['fix']}" for each in checks}


def edit_settings(machine, **changes):
    machine.write(SETTINGS, json.dumps(json.loads(machine.files()[SETTINGS]) | changes))


def damage_code(machine):
    shutil.rmtree(machine.home / ".tailbell/lib/bundles")
    machine.write(".tailbell/lib/tailbell/host/hook.py", "?")


def block_journal(machine):
    shutil.rmtree(machine.home / ".tailbell/journal", ignore_errors=True)
    machine.write(".tailbell/journal", "")


FAULTS = {
    "hooks gone": (lambda m: edit_settings(m, hooks={}), "Claude Code", "tailbell install"),
    "hooks off": (lambda m: edit_settings(m, disableAllHooks=True), "Claude Code", "disableAllHooks"),
    "settings torn": (lambda m: m.write(SETTINGS, "{,"), "Claude Code", "line 1, column 2"),
    "script gone": (lambda m: (m.home / ".tailbell/hook.sh").unlink(), "files", "tailbell install"),
    "open folder": (lambda m: (m.home / ".tailbell").chmod(0o755), "files", "chmod 700"),
    "code damaged": (damage_code, "journal", "tailbell install"),
    "journal blocked": (block_journal, "journal", "Not a directory"),
    "hook failed": (lambda m: m.run("hook", "claude", input="?"), "failures", "not a JSON object"),
    "python broken": (lambda m: m.use_python(m.bin / "false"), "python", "does not start"),
    "config": (lambda m: m.configure(min_second=5), "config", "line 1"),
    "approval": (lambda m: m.configure(approve=1) or m.install(), "approval", "TAILBELL_APPROVE_TOOLS"),
    "channel": (lambda m: m.configure(channels="slack"), "slack", "TAILBELL_SLACK_WEBHOOK"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_on_this_machine(installed, fault):
    spoil, check, words = FAULTS[fault]
    installed.listen()
    spoil(installed)
    found = broken(installed)
    assert list(found) == [("local", check)]
    assert words in found["local", check]


def test_a_dead_interpreter_path_is_flagged(installed):
    installed.write(".tailbell/python", "/store/1.0/python\n")
    (check,) = (each for each in doctor(installed) if each["check"] == "python")
    assert (check["state"] != "ok", check["fix"]) == (True, "tailbell install")
    installed.install()
    assert all(each["state"] == "ok" for each in doctor(installed) if each["check"] == "python")


def test_a_host_named_in_the_config_is_checked_too(installed, cluster):
    installed.configure(hosts="cluster")
    assert ("cluster", "ssh") in broken(installed)


def test_a_login_service_that_starts_a_copy_which_is_gone(installed):
    Desktop(installed)
    installed.run("install")
    assert broken(installed) == {}
    (entry,) = installed.home.glob(".config/autostart/*")
    entry.write_text(entry.read_text().replace(sys.executable, "/store/1.0/python"))
    assert "tailbell install" in broken(installed)["local", "login service"]


def test_no_listener(installed):
    assert list(broken(installed)) == [("local", "listener")]
    assert "fix: tailbell install" in installed.run("doctor", status=1).stdout


def test_a_test_reaches_the_screen_and_a_dropped_one_is_never_called_shown(installed):
    desktop = Desktop(installed)
    installed.start(installed.tailbell, "listen")
    until(lambda: not broken(installed))
    assert desktop.titles() == []
    assert " ms\n" in installed.run("doctor", "--test").stdout.partition("test screen")[2]
    assert desktop.titles() == ["tailbell: This is a test"]

    installed.run("mute")
    assert "muted" in broken(installed, "--test")["local", "test screen"]
    installed.run("unmute")
    desktop.daemon.kill()
    desktop.daemon.wait()
    assert set(broken(installed, "--test")) == {("local", "backend"), ("local", "test screen")}


def test_a_channel_that_cannot_be_reached_fails_the_test_without_its_secret(installed):
    installed.listen()
    installed.configure(channels="discord", discord_webhook="http://127.0.0.1:9/api/webhooks/1/CANARY-42")
    assert ("local", "test discord") in broken(installed, "--test")
    assert "CANARY" not in installed.run("doctor", "--test", status=1).stdout


def test_a_host_is_checked_through_ssh_without_a_login(installed, host, cluster):
    master = log_in(installed)
    installed.run("install", "cluster", "--agent=claude")
    listener = installed.listen()
    listener.ready("cluster")
    checks = doctor(installed, "--test")
    assert [each["where"] for each in checks if (each["check"], each["state"]) == ("test screen", "ok")] == [
        "local",
        "cluster",
    ]
    assert len(listener.shows) == 2
    assert broken(installed) == broken(host) == {}

    edit_settings(host, hooks={})
    assert broken(installed)["cluster", "Claude Code"].endswith("tailbell install cluster --agent claude")
    master.kill()
    assert broken(installed)["cluster", "ssh"].endswith("tailbell connect cluster")
    assert cluster.connections() == 1
