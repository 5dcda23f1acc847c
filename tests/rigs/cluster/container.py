"""A real container, run by runc, with a scratch machine's home and no network."""

import json
import os
import shutil
import subprocess

from tests.rigs import programs
from tests.rigs.waiting import until

_NAMESPACES = ("pid", "mount", "uts", "ipc", "network")


class Container:
    def __init__(self, machine, name="box", has_python=True):
        """It has this system's libraries and a few of its programs. Its only Python is the tests' 3.6."""
        self.machine, self.name = machine, name
        self._bundle = machine.root / f"container-{name}"
        self._runc = (programs.debian("runc"), "--root", str(self._bundle / "state"))
        self._process = None
        root = self._bundle / "rootfs"
        (root / "usr/bin").mkdir(parents=True)
        for program in ("sh", "bash", "cat", "env", "sleep", "true"):
            shutil.copy(programs.debian(program), root / "usr/bin")
        for folder in ("bin", "lib", "lib64"):
            (root / folder).symlink_to(f"usr/{folder}")
        shared = [("/usr/lib", "ro"), ("/usr/lib64", "ro"), (str(machine.home), "rw"), (str(machine.bin), "ro")]
        shared += [(str(programs.conda("python3.6", "python=3.6")), "ro")] * has_python
        mounts = [{"destination": "/proc", "type": "proc"}]
        mounts += [{"destination": path, "type": "tmpfs", "source": "tmpfs"} for path in ("/dev", "/tmp")]
        mounts += [
            {"destination": path, "source": path, "options": ["rbind", mode]}
            for path, mode in shared
            if os.path.exists(path)
        ]
        process = {
            "args": ["sleep", "600"],
            "cwd": "/",
            "env": [f"{name}={value}" for name, value in machine.env.items()],
        }
        config = {
            "ociVersion": "1.0.2",
            "process": process,
            "root": {"path": "rootfs"},
            "hostname": name,
            "mounts": mounts,
            "linux": {
                "namespaces": [{"type": each} for each in _NAMESPACES],
                "cgroupsPath": f"{machine.root.parent.name}-{name}",
            },
        }
        (self._bundle / "config.json").write_text(json.dumps(config))

    @property
    def enter(self):
        """The command that runs another inside."""
        return (*self._runc, "exec", self.name)

    def start(self):
        command = (*self._runc, "run", "--bundle", self._bundle, self.name)
        self._process = self.machine.start(*command, stdout=subprocess.DEVNULL)
        until(lambda: self._process.poll() is not None or self.machine.execute(*self.enter, "true").returncode == 0)
        if self._process.poll() is not None:
            programs.missing("the privileges to run a container")
        return self

    def stop(self):
        self.machine.execute(*self._runc, "delete", "--force", self.name)
        self._process.wait(timeout=20)

    def session(self, project="heron"):
        """Claude Code inside it."""
        session = self.machine.session(project)
        outside = session.command

        def command(event):
            variables = " ".join(f"{name}={value}" for name, value in session.env.items())
            self.machine.write("hook-command", outside(event))
            return f"{' '.join(self.enter)} env {variables} sh {self.machine.home}/hook-command"

        session.command = command
        return session
