"""A scratch home, with an environment and a PATH built from nothing."""

import contextlib
import json
import shutil
import subprocess
import sys
import threading
import uuid
from pathlib import Path

import psutil

from tests.rigs.programs import ROOT, SYSTEM_PATH, python36
from tests.rigs.waiting import until

TAILBELL = str(Path(sys.executable).with_name("tailbell"))
HEADLESS = {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}  # as in `claude -p`
_BASICS = ("sh", "cat", "env", "sleep", "touch", "true", "false", "ps")


class Machine:
    def __init__(self, root, home_name="home"):
        self.root = Path(root)
        self.home, self.bin = self.root / home_name, self.root / "bin"
        self.home.mkdir(parents=True)
        self.bin.mkdir()
        self.tailbell = TAILBELL
        self.ssh_config = self.root / "ssh_config"
        self.ssh_config.write_text("Host *\n  ProxyCommand false\n")
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "LANG": "C.UTF-8",
            "TAILBELL_SSH_CONFIG": str(self.ssh_config),  # ssh ignores HOME
            "TAILBELL_NTFY_SERVER": "http://127.0.0.1:9",  # never the public default
        }
        self._processes = []
        for name in _BASICS:
            if path := shutil.which(name, path=SYSTEM_PATH):
                self.provide(path)

    def provide(self, program, name=None):
        """Puts a program on this machine's PATH."""
        link = self.bin / (name or Path(program).name)
        link.unlink(missing_ok=True)
        link.symlink_to(program)

    def script(self, name, text):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def use_python(self, python, env=None):
        """Makes hooks and followers run this interpreter, with these variables."""
        if env:
            exports = "".join(f"export {name}='{value}'\n" for name, value in env.items())
            self.script("wrapped-python", f'#!/bin/sh\n{exports}exec "{python}" "$@"\n')
        self.write(".tailbell/python", f"{self.bin / 'wrapped-python' if env else python}\n")

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def configure(self, **settings):
        self.write(
            ".tailbell/config", "".join(f"TAILBELL_{name.upper()}={value}\n" for name, value in settings.items())
        )

    def execute(self, *command, env=None, input="", cwd=None, timeout=60):  # noqa: A002
        return subprocess.run(
            command,
            env=self.env | (env or {}),
            input=input,
            cwd=cwd or self.home,
            capture_output=True,
            encoding="utf-8" if isinstance(input, str) else None,
            timeout=timeout,
            check=False,
        )

    def run(self, *arguments, status=0, **options):
        """Runs tailbell, and checks its exit status unless that is None."""
        done = self.execute(self.tailbell, *arguments, **options)
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done

    def start(self, *command, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "cwd": self.home} | options
        self._processes.append(subprocess.Popen(command, env=self.env | (env or {}), **options))
        return self._processes[-1]

    def install(self, *agents):
        return self.run("install", "--no-service", "--no-trial", *(f"--agent={name}" for name in agents or ["claude"]))

    def install_host_side(self):
        """From this clone, as on a cluster that has only Python 3.6."""
        done = self.execute(python36(), "-B", ROOT / "install.py", "--agent=claude", "--no-trial")
        assert done.returncode == 0, done.stdout + done.stderr

    def listen(self, *hosts, env=None):
        listener = JsonListener(self, hosts, env)
        listener.ready("local")
        return listener

    def session(self, project="heron", **env):
        return HookedSession(self, project, env)

    def processes(self):
        """All that were started with this home, detached ones too."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def running(self, text):
        """The Python processes with `text` in their command line."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                if "python" in process.name() and text in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def files(self):
        return {str(path.relative_to(self.home)): path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def faults(self):
        log = self.home / ".tailbell/faults.log"
        return [json.loads(line)["message"] for line in log.read_text().splitlines()] if log.exists() else []

    def close(self):
        for process in [*self._processes, *self.processes()]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        for process in self._processes:
            process.wait()


class JsonListener:
    """`tailbell listen --json`."""

    def __init__(self, machine, hosts=(), env=None):
        self.lines = []
        self._log = machine.root / f"listener-{uuid.uuid4().hex[:6]}.log"
        with self._log.open("w") as log:
            command = (machine.tailbell, "listen", "--json", *hosts)
            self.process = machine.start(*command, env=env, stdout=subprocess.PIPE, stderr=log)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            self.lines.extend(map(json.loads, lines))

    def log(self):
        return self._log.read_text()

    def until(self, condition, timeout=20.0):
        return until(condition, timeout, lambda: "\n".join([*map(str, self.lines), self.log()]))

    def matching(self, **wanted):
        return [line for line in list(self.lines) if wanted.items() <= line.items()]

    @property
    def shows(self):
        return self.matching(action="show")

    @property
    def kinds(self):
        return [show["kind"] for show in self.shows]

    def ready(self, source, times=1, timeout=20.0):
        self.until(lambda: len(self.matching(action="ready", source=source)) >= times, timeout)

    def shown(self, timeout=20.0, **wanted):
        """Waits for a banner, and returns the latest that matches."""
        return self.until(lambda: self.matching(action="show", **wanted), timeout)[-1]

    def withdrawn(self, show, timeout=20.0):
        self.until(lambda: self.matching(action="withdraw", id=show["id"]), timeout)

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait(timeout=10)
        self._reader.join(timeout=10)


class HookedSession:
    """Plays Claude Code's part: sends payloads to the commands that its settings name."""

    def __init__(self, machine, project, env):
        self.machine, self.id = machine, str(uuid.uuid4())
        self.cwd = str(machine.home / project)
        self.env = {"CLAUDE_CODE_SESSION_ID": self.id, "CLAUDE_CODE_ENTRYPOINT": "cli"} | env
        self.agent = None

    def command(self, event):
        groups = json.loads((self.machine.home / ".claude/settings.json").read_text())["hooks"][event]
        (command,) = (hook["command"] for group in groups for hook in group["hooks"] if ".tailbell" in hook["command"])
        return command

    def payload(self, event, **fields):
        return {"session_id": self.id, "cwd": self.cwd, "hook_event_name": event, "permission_mode": "default"} | fields

    def send(self, event, **fields):
        payload = json.dumps(self.payload(event, **fields))
        done = self.machine.execute("sh", "-c", self.command(event), input=payload, env=self.env)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        return self

    def prompt(self):
        return self.send("UserPromptSubmit", prompt="Tidy up")

    def ask(self, command="make clean"):
        return self.send("PermissionRequest", tool_name="Bash", tool_input={"command": command})

    def answer(self, command="make clean", **fields):
        return self.send("PostToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def stop(self, *task_types):
        tasks = [{"id": f"task{n}", "type": kind, "status": "running"} for n, kind in enumerate(task_types)]
        return self.send("Stop", background_tasks=tasks, session_crons=[])

    def fail(self):
        return self.send("StopFailure", error="rate_limit")

    def with_process(self):
        """Gives it a process for the watcher to watch."""
        self.agent = self.machine.start("sleep", "600")
        self.env["CLAUDE_PID"] = str(self.agent.pid)
        return self

    def set_status(self, status, at):
        content = {"pid": self.agent.pid, "sessionId": self.id, "status": status, "statusUpdatedAt": int(at * 1000)}
        self.machine.write(f".claude/sessions/{self.agent.pid}.json", json.dumps(content))
        return self
