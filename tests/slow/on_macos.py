"""Run on a real Mac by the GitHub workflow, once for each kind of Python:

    CI=true INSTALL_WITH=/usr/bin/python3 pytest --noconftest tests/slow/on_macos.py

The tests run in order, on one installation. They use this account's real home, launchd and Notification Center,
so they refuse to run unless CI=true. Nobody there can grant the permission, so no test sees a banner.
"""

import json
import math
import os
import plistlib
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tailbell.common import processes
from tailbell.desk.focus import ghostty, tabs, window_systems
from tailbell_backends.mac import osascript
from tests.rigs.waiting import until

pytestmark = pytest.mark.timeout(900)

HOME = Path.home()
VENV = HOME / ".local/share/tailbell/venv"
APP = HOME / "Applications/Tailbell.app"
AGENT = HOME / "Library/LaunchAgents/io.github.tailbell.listener.plist"
SERVICE = f"gui/{os.getuid()}/io.github.tailbell.listener"
# Each needs its application to be installed, since the terms come from that.
SCRIPTS = [
    osascript.DISPLAY,
    window_systems.MacOS._TITLE,
    *tabs._FRONT_DEVICE.values(),
    *tabs._SELECT_DEVICE.values(),
    ghostty.LIST_FOLDERS,
    ghostty.FOCUS.format("id"),
]


def run(*command, status=0, **options):
    options = {"cwd": HOME, "input": "", "capture_output": True, "text": True, "timeout": 600} | options
    done = subprocess.run(command, check=False, **options)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done.stdout


def tailbell(*arguments, **options):
    return run(VENV / "bin/tailbell", *arguments, **options)


def listener_pid():
    found = re.search(r"\bpid = (\d+)", run("launchctl", "print", SERVICE, status=None))
    return found and int(found[1])


@pytest.fixture(scope="module", autouse=True)
def _only_in_ci():
    assert os.environ.get("CI") == "true", "these tests change this account"


def test_install_py_works_and_says_what_to_do_next():
    printed = run(
        os.environ["INSTALL_WITH"],
        Path(__file__).parents[2] / "install.py",
        "--agent=claude",
        "--no-service",
        "--no-trial",
    )
    assert "tailbell install HOST" in printed.splitlines()[-1]


def test_the_copy_starts_as_the_application_in_the_environment_and_has_not_been_asked_about():
    build = "from tailbell_backends.mac.app import bundle; bundle.build()"
    run(VENV / "bin/python", "-c", build)
    run("codesign", "--verify", "--strict", APP)
    run("plutil", "-lint", APP / "Contents/Info.plist")
    run("sips", "-g", "pixelWidth", APP / "Contents/Resources/Tailbell.icns")

    variables = plistlib.loads((APP / "Contents/Info.plist").read_bytes())["LSEnvironment"]
    del variables["PYTHONPATH"]  # which is for a click
    look = "import sys, rubicon.objc as o; print(sys.prefix, o.ObjCClass('NSBundle').mainBundle.bundleIdentifier)"
    inside = {"env": os.environ | variables}
    assert run(APP / "Contents/MacOS/Tailbell", "-c", look, **inside).split() == [str(VENV), "io.github.tailbell"]
    serve = "from tailbell_backends.mac.app import inside; inside.serve()"
    reply = run(APP / "Contents/MacOS/Tailbell", "-c", serve, input='["permission", []]\n', **inside)
    assert json.loads(reply)["result"]["status"] == "not asked"


def test_install_asks_macos_for_the_permission_and_starts_the_listener():
    assert "choose Allow" in tailbell("install", "--no-trial")
    run("plutil", "-lint", AGENT)
    run("codesign", "--verify", "--strict", APP)
    log = run("log", "show", "--last", "15m", "--info", "--debug", "--predicate", 'process == "usernoted"').lower()
    ours = [line for line in log.splitlines() if "io.github.tailbell" in line]
    assert "askpermissions" in log
    assert ours
    assert not [line for line in ours if "validat" in line and "fail" in line]


def test_launchd_starts_a_killed_listener_again():
    killed = until(listener_pid, 60)
    os.kill(killed, signal.SIGKILL)
    until(lambda: listener_pid() not in (None, killed), 60)
    until(lambda: "No listener" not in tailbell("status"), 60)


def test_a_real_hook_reaches_the_history():
    groups = json.loads((HOME / ".claude/settings.json").read_text())["hooks"]["PermissionRequest"]
    payload = {"session_id": "one", "cwd": "/heron", "hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    run("sh", "-c", groups[0]["hooks"][0]["command"], input=json.dumps(payload))
    entries = until(
        lambda: [each for each in json.loads(tailbell("history", "--json")) if each["project"] == "heron"], 60
    )
    assert entries[0]["outcome"] != "rang"  # nothing that draws here can know that it did


@pytest.mark.parametrize("script", SCRIPTS)
def test_osacompile_takes_the_script(script, tmp_path):
    run("osacompile", "-o", tmp_path / "script.scpt", "-e", script)


def test_the_parsers_read_the_real_ps_ioreg_and_lsappinfo():
    child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"MARK": "a b", "NEXT": "c"})
    until(lambda: processes.environment(child.pid).get("MARK") == "a b")
    assert (processes.parent(child.pid), processes.arguments(child.pid)[-1]) == (os.getpid(), "input()")
    assert "python" in processes.executable(child.pid).lower()
    child.communicate(b"\n")
    system = window_systems.MacOS()
    assert math.isfinite(system.idle_seconds())
    assert not system.is_locked()
    run("open", "-a", "TextEdit")
    until(lambda: system.front().application == "com.apple.TextEdit", 60)


def test_uninstall_leaves_nothing():
    tailbell("uninstall")
    assert not listener_pid()
    assert not [
        path for path in (APP, AGENT, HOME / ".tailbell", *HOME.glob("Library/Sounds/tailbell-*")) if path.exists()
    ]
    assert "Tailbell.app" not in run("ps", "-axo", "command")
