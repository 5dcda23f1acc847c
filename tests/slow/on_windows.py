"""Run by a Windows Python: under Wine by test_wine.py, and on Windows by the GitHub workflow.

    pytest --noconftest tests/slow/on_windows.py

The other tests cannot run there, since their rigs are POSIX. These write to the registry, which
no scratch home covers, so they refuse to run unless CI=true.
"""

import ctypes
import json
import os
import sqlite3
import subprocess
import sys
import time
import winreg
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.rigs.waiting import until

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
IS_WINE = hasattr(ctypes.windll.ntdll, "wine_get_version")
WAIT_SECONDS = 90


class Machine:
    def __init__(self, root):
        self.home = root / "Zoë 雨燕"
        self.home.mkdir()
        self.state = self.home / "AppData/Local/tailbell"
        (root / "ssh_config").write_text("Host *\n  ProxyCommand false\n")
        self.env = {name: os.environ[name] for name in ("SYSTEMROOT", "COMPUTERNAME")} | {
            "USERPROFILE": str(self.home),
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(self.state.parent),  # platformdirs asks Windows otherwise
            "PATH": str(root),
            "TAILBELL_MIN_SECONDS": "0",
            "TAILBELL_SSH_CONFIG": str(root / "ssh_config"),
            "TAILBELL_NTFY_SERVER": "http://127.0.0.1:9",
        }

    def start(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.env, cwd=self.home, encoding="utf-8", errors="replace", **pipes)

    def run(self, *arguments, status=0):
        process = self.start(sys.executable, "-m", "tailbell", *arguments)
        output = "".join(process.communicate(timeout=WAIT_SECONDS))
        assert process.returncode == status, output
        return output

    def start_hook(self):
        """As hook.sh does. Git's shell does not run under Wine."""
        python = (self.home / ".tailbell/python").read_text("utf-8").strip()
        code = "import sys; sys.path.insert(0, sys.argv[1]); from tailbell.host.hook import main; main(*sys.argv[2:])"
        return self.start(python, "-I", "-S", "-c", code, self.home / ".tailbell/lib", "generic", "0")

    def hook(self, event, session="one", **fields):
        process = self.start_hook()
        payload = {"event": event, "session": session, "cwd": "D:\\work\\雨燕 🔔", **fields}
        # It returns only when no detached process holds the hook's pipes.
        assert process.communicate(json.dumps(payload, ensure_ascii=False), timeout=WAIT_SECONDS) == ("", "")
        assert process.returncode == 0

    def query(self, statement):
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self.state / "history.sqlite")) as database:
            return database.execute(statement).fetchall()

    def banners(self):
        """The title of each that is up, and the backend that drew it."""
        rows = self.query("SELECT title, handle FROM history WHERE handle != '' ORDER BY time") or []
        return [(title, handle.split()[0]) for title, handle in rows]

    def until(self, condition):
        logs = (self.state / "listener.log", self.home / ".tailbell/faults.log")
        return until(condition, WAIT_SECONDS, lambda: [log.read_text("utf-8") for log in logs if log.exists()])

    def processes(self, last_word=None):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError, IndexError):
                is_ours = "python" in process.cmdline()[0] and process.environ().get("USERPROFILE") == str(self.home)
                if is_ours and last_word in (None, process.cmdline()[-1]):
                    found.append(process)
        return found

    def workers(self):
        """The couriers and watchers that hooks have left running."""
        return self.processes(str(self.home / ".tailbell/lib"))


def run_value():
    with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
        return winreg.QueryValueEx(key, "tailbell")[0]


@pytest.fixture
def machine(tmp_path):
    assert os.environ.get("CI") == "true", "these tests write to this account's registry"
    machine = Machine(tmp_path)
    yield machine
    for process in machine.processes():
        with suppress(psutil.Error):
            process.kill()


def test_from_login_to_a_banner_and_away_again(machine):
    machine.run("install", "--no-trial", "--dry-run")
    assert run_value() is None
    assert "Listener: starts now and at login" in machine.run("install", "--no-trial")
    assert "pythonw.exe" in run_value()
    machine.until(lambda: machine.query("SELECT * FROM homes"))
    assert "already set up" in machine.run("install", "--no-trial")
    assert "running already" in machine.run("listen", status=1)

    machine.hook("permission")
    ((title, backend),) = machine.until(machine.banners)
    assert title == "雨燕 🔔: needs your permission"
    if IS_WINE:
        assert backend == "plyer"
        assert "desktop-notifier: this Windows has no toasts" in (machine.state / "listener.log").read_text("utf-8")
    status = machine.run("status")
    assert "waiting" in status
    assert "listener" not in status  # it answered through the pipe
    machine.hook("answered")
    machine.until(lambda: not machine.banners())
    machine.until(lambda: not machine.workers())

    crashed = machine.processes("listen")
    crashed[-1].kill()
    machine.until(lambda: not set(crashed) & set(machine.processes()))
    machine.hook("error", session="two")
    assert machine.until(machine.banners)[0][0] == "雨燕 🔔 two: failed"

    former = machine.processes("keep") + machine.processes("listen")
    subprocess.Popen(run_value(), env=machine.env)  # the next login
    machine.until(lambda: not set(former) & set(machine.processes()))
    machine.hook("question", session="three", message="x" * 1000)
    machine.until(lambda: len(machine.banners()) == 2)

    assert not (machine.home / ".tailbell/faults.log").exists()
    assert "Listener: stopped, and removed" in machine.run("uninstall")
    assert run_value() is None
    machine.until(lambda: not machine.processes())


@pytest.mark.timeout(1500)
def test_install_py_runs_again_under_its_own_listener(machine):
    machine.env |= {name: value for name, value in os.environ.items() if name.startswith("PIP_") or name == "TEMP"}
    scripts = machine.home / ".local/share/tailbell/venv/Scripts"

    def install():
        process = machine.start(sys._base_executable, Path(__file__).parents[2] / "install.py", "--no-trial")
        output = "".join(process.communicate(timeout=900))
        assert process.returncode == 0, output
        print(output)
        return output

    assert "SetEnvironmentVariable('Path'" in install()
    machine.until(lambda: machine.query("SELECT * FROM homes"))
    former = set(machine.processes("listen"))
    (scripts / "left by the first").touch()
    assert "Listener: restarted" in install()
    assert (scripts / "left by the first").exists()
    machine.until(lambda: machine.processes("listen") and not former & set(machine.processes()))
    machine.hook("permission")
    machine.until(machine.banners)
    machine.run("uninstall")


def test_a_killed_agent_is_reported_by_its_watcher(machine):
    machine.run("install", "--no-service", "--no-trial")
    listener = machine.start(sys.executable, "-m", "tailbell", "listen", "--json")
    assert json.loads(listener.stdout.readline())["action"] == "ready"
    agent = machine.start(sys._base_executable, "-c", "input()")
    machine.hook("started", pid=agent.pid)
    machine.hook("started", pid=agent.pid)
    assert len(machine.workers()) == 1
    agent.kill()
    shown = json.loads(listener.stdout.readline())
    assert (shown["kind"], shown["project"]) == ("error", "雨燕 🔔")
    machine.until(lambda: not machine.workers())


def test_hooks_at_the_same_moment_lose_no_event(machine):
    machine.run("install", "--no-service", "--no-trial")
    code = (
        "from tailbell.core.events import Event; from tailbell.host.journal import writer as journal\n"
        "print(flush=True); input()\n"
        f"for _ in range(200): journal.append(Event(type='told', host='pc', time={time.time()}))"
    )
    writers = [machine.start(sys.executable, "-c", code) for _ in range(4)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.communicate(timeout=WAIT_SECONDS) for writer in writers] == [("", "")] * 4
    (segment,) = (machine.home / ".tailbell/journal").rglob("*.jsonl")
    assert segment.read_bytes().count(b'"told"') == 800


def test_a_hook_whose_payload_never_ends_gives_up(machine):
    machine.run("install", "--no-service", "--no-trial")
    hook = machine.start_hook()
    assert (hook.wait(WAIT_SECONDS), hook.stdout.read(), hook.stderr.read()) == (0, "", "")
    assert "no whole payload" in (machine.home / ".tailbell/faults.log").read_text("utf-8")


@pytest.mark.skipif(IS_WINE, reason="Git's shell does not run under Wine")
def test_the_registered_command_runs_in_gits_shell(machine):
    machine.env["PATH"] += os.pathsep + os.path.join(os.environ["PROGRAMFILES"], "Git", "cmd")
    assert "A test notification was shown" in machine.run("install")
    machine.run("uninstall")
