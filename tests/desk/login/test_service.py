"""The listener at login. launchctl and systemctl are stand-ins that start what the plist or unit names."""

import contextlib
import os
import plistlib
import sys

import psutil
import pytest

from tests.rigs import programs
from tests.rigs.desk import screens
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = pytest.mark.system

PLIST = "Library/LaunchAgents/io.github.tailbell.listener.plist"
UNIT = ".config/systemd/user/tailbell.service"
AUTOSTART = ".config/autostart/tailbell.desktop"
AWKWARD_FOLDER = '/opt/100% "odd" $HOME\\`x`'


def processes(machine, role):
    found = []
    for process in machine.processes():
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[-2:] == ["tailbell.desk.login", role]:
                found.append(process)
    return found


def problem(machine):
    code = "from tailbell.desk.login import service; print(service.problem() or '')"
    done = machine.execute(sys.executable, "-c", code)
    assert done.stderr == ""
    return done.stdout.strip()


def on_mac(machine):
    screens.mac(machine, "launchctl", "codesign").set("allowed")
    return PLIST


def under_systemd(machine):
    Desktop(machine)
    screens.stand_ins(machine, "systemctl")
    return UNIT


def in_wsl(machine):
    machine.env |= {"WSL_DISTRO_NAME": "Debian", "DBUS_SESSION_BUS_ADDRESS": f"unix:path={machine.root}/no-bus"}
    screens.stand_ins(machine, "systemctl", "powershell.exe")
    return UNIT


def under_a_window_manager(machine):
    Desktop(machine)
    return AUTOSTART


@pytest.mark.parametrize("system", [on_mac, under_systemd, in_wsl, under_a_window_manager])
def test_install_upgrade_and_uninstall(laptop, system):
    entry = laptop.home / system(laptop)
    laptop.env |= {"SSH_AUTH_SOCK": "/tmp/CANARY", "TAILBELL_NTFY_TOKEN": "CANARY"}
    before = laptop.files()
    assert "(dry run) Listener: starts now and at login" in laptop.run("install", "--dry-run").stdout
    assert (laptop.files(), processes(laptop, "listen")) == (before, [])
    assert "Run: tailbell install" in problem(laptop)

    assert "A test notification was shown" in laptop.run("install").stdout
    (first,) = processes(laptop, "listen")
    assert "CANARY" not in entry.read_text()
    assert problem(laptop) == ""
    assert "Listener: already set up" in laptop.run("install").stdout
    assert processes(laptop, "listen") == [first]

    next(laptop.home.rglob("service-code")).write_text("an older tailbell")
    output = laptop.run("install").stdout
    assert "Listener: restarted" in output
    assert "A test notification was shown" in output
    (second,) = processes(laptop, "listen")
    assert second != first

    entry.write_text(entry.read_text().replace(os.path.dirname(sys.executable) + "/", "/gone/"))
    assert "another copy" in problem(laptop)

    assert "Listener: stopped, and removed" in laptop.run("uninstall").stdout
    assert processes(laptop, "listen") == processes(laptop, "keep") == []
    left = {os.path.basename(name) for name in laptop.files().keys() - before.keys()}
    assert left <= {"history.sqlite", "listener.log", "listener.lock", "marks.json"}
    assert not [path for path in laptop.home.rglob("*") if path.is_symlink()]


def test_the_launch_agent(laptop):
    centre = screens.mac(laptop, "launchctl", "codesign")
    laptop.env["PATH"] += f":{AWKWARD_FOLDER}"
    laptop.run("install", "--no-trial")
    agent = plistlib.loads((laptop.home / PLIST).read_bytes())
    assert agent["Label"] + ".plist" == os.path.basename(PLIST)
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert os.path.basename(agent["ProgramArguments"][0]) == "Tailbell"
    assert agent["AssociatedBundleIdentifiers"] == ["io.github.tailbell"]
    assert agent["EnvironmentVariables"] == {"PATH": laptop.env["PATH"]}

    centre.set("disabled")
    assert "turned off" in problem(laptop)
    laptop.run("install", "--no-trial")
    assert problem(laptop) == ""


def test_systemd_itself_accepts_the_unit(laptop):
    under_systemd(laptop)
    laptop.env["PATH"] += f":{AWKWARD_FOLDER}"
    laptop.run("install", "--no-trial")
    text = (laptop.home / UNIT).read_text()
    assert {"Restart=on-failure", "KillMode=process", "WantedBy=graphical-session.target"} <= set(text.splitlines())
    # It loads the unit without reaching a running systemd, and prints what it has understood.
    offline = {"XDG_RUNTIME_DIR": str(laptop.root), "SYSTEMD_LOG_LEVEL": "debug"}
    analyze = programs.debian("systemd-analyze", "systemd")
    done = laptop.execute(analyze, "--user", "--generators=no", "--man=no", "verify", laptop.home / UNIT, env=offline)
    assert done.returncode == 0, done.stderr
    assert f"Environment: PATH={laptop.env['PATH']}\n" in done.stdout
    assert "tailbell.service:" not in "".join(line for line in done.stderr.splitlines() if "ignoring" in line.lower())


def test_a_login_starts_one_listener_which_is_started_again_after_a_crash(laptop):
    desktop = Desktop(laptop)
    laptop.env["PATH"] += f":{AWKWARD_FOLDER}"
    laptop.run("install", "--agent=claude")
    validated = laptop.execute(programs.debian("desktop-file-validate", "desktop-file-utils"), laptop.home / AUTOSTART)
    assert (validated.returncode, validated.stdout) == (0, "")

    (former,) = processes(laptop, "listen")
    laptop.start(programs.debian("gio", "libglib2.0-bin"), "launch", laptop.home / AUTOSTART)  # the next login
    until(lambda: former not in processes(laptop, "listen") and len(processes(laptop, "keep")) == 1)
    (listener,) = until(lambda: processes(laptop, "listen"))
    assert listener.environ()["PATH"] == laptop.env["PATH"]

    listener.kill()
    laptop.session().prompt().ask()
    until(lambda: "heron: needs your permission" in desktop.titles())
    (listener,) = processes(laptop, "listen")
    listener.terminate()  # which is no crash
    until(lambda: not processes(laptop, "keep"))


def test_beside_a_listener_run_by_hand_the_service_waits_and_then_takes_over(laptop):
    desktop, centre = Desktop(laptop), screens.stand_ins(laptop, "systemctl")
    by_hand = laptop.listen()
    laptop.run("install", "--agent=claude")
    by_hand.shown(kind="info")
    by_hand.stop()
    laptop.session().prompt().ask()
    until(lambda: desktop.titles() == ["heron: needs your permission"])
    assert [each.pid for each in processes(laptop, "listen")] == [each["pid"] for each in centre.notes("started")]


def test_a_move_to_a_desktop_with_systemd_leaves_one_entry(laptop):
    Desktop(laptop)
    centre = screens.stand_ins(laptop, "systemctl")
    for has_systemd in (False, True):
        centre.set("no session", on=not has_systemd)
        laptop.run("install")
        assert [(laptop.home / each).exists() for each in (UNIT, AUTOSTART)] == [has_systemd, not has_systemd]
        assert len(processes(laptop, "listen")) == 1


@pytest.mark.parametrize("where", ["a server", "a cluster, with X forwarded", "a Mac that nobody is logged in to"])
def test_nothing_starts_without_a_desktop_session(laptop, where):
    if "Mac" in where:
        screens.mac(laptop, "launchctl").set("no session")
    else:
        screens.stand_ins(laptop, "systemctl")
    if "cluster" in where:
        laptop.env |= {"DISPLAY": "forwarded:10", "SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}
    assert "no desktop session" in laptop.run("install", "--no-trial").stdout
    assert not [each for each in (PLIST, UNIT, AUTOSTART) if (laptop.home / each).exists()]
    assert laptop.processes() == []
    assert "no desktop session" in problem(laptop)


def test_install_never_says_shown_when_nothing_can_draw(laptop):
    screens.mac(laptop, "launchctl", "codesign").set("no bundle")
    done = laptop.run("install", status=1)
    assert "was shown" not in done.stdout
    assert "brew install terminal-notifier" in done.stderr
