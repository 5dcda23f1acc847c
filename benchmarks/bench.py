"""Scratch machines, and the ways to measure."""

import contextlib
import ctypes
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.rigs import programs, released
from tests.rigs.cluster.sshd import Sshd, log_in
from tests.rigs.machine import Machine

_PR_SET_CHILD_SUBREAPER = 36


class Bench(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.servers = {}
        self.folder = Path(tempfile.mkdtemp(prefix="tb-", dir="/tmp"))
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)

    def machine(self, name, python=None):
        machine = Machine(self.folder / name)
        self.callback(machine.close)
        if python:
            machine.use_python(python)
        return machine

    def installed(self, name, python=None):
        machine = self.machine(name, python)
        machine.install()
        return machine

    def with_first_release(self):
        machine = self.machine("first")
        machine.tailbell = released.tailbell()
        machine.install()
        return machine

    def host_of(self, laptop, alias="cluster", python=None):
        """A host, by default with Python 3.6, which the laptop is logged in to and has set up."""
        host = self.machine(alias, python or programs.python36())
        host.tailbell = str(host.home / ".local/bin/tailbell")
        self.servers[alias] = Sshd(self.folder / f"{alias}-sshd", host).introduce(laptop, alias)
        log_in(laptop, alias)
        laptop.run("install", alias, "--agent=claude", "--no-trial")
        return host


def pythons():
    """The oldest and the newest that the host side runs on."""
    return {"3.6": programs.python36(), "3.15": str(programs.conda("python3.15", "python=3.15") / "bin/python3")}


def report(figure, measured, target="", met=None):
    print(f"| {figure} | {measured} | {target} | {({True: 'met', False: '**missed**', None: ''})[met]} |", flush=True)


def medians(rounds, **contenders):
    """Calls each in turn, round after round. The first two rounds warm the caches."""
    samples = [[measure() for measure in contenders.values()] for _ in range(rounds + 2)][2:]
    return dict(zip(contenders, map(statistics.median, zip(*samples, strict=True)), strict=True))


def spawn(machine, command, payload=None, env=None):
    """Starts a command with its payload waiting on stdin."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write(json.dumps(payload).encode() if payload else b"")
        stdin.seek(0)
        started = time.time()
        streams = {"stdin": stdin, "stdout": subprocess.DEVNULL}
        return started, subprocess.Popen(command, env=machine.env | (env or {}), cwd=machine.home, **streams)


def cpu_ms(machine, command, payload=None, env=None):
    """Of the command and of all that it waits for."""
    _, process = spawn(machine, command, payload, env)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return (usage.ru_utime + usage.ru_stime) * 1000


def wall_ms(machine, *arguments):
    started, process = spawn(machine, [machine.tailbell, *arguments])
    assert process.wait() == 0, arguments
    return (time.time() - started) * 1000


@contextlib.contextmanager
def adopting_orphans():
    """Detached processes become this one's children, so that `orphans_cpu_ms` can count them."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    yield
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def orphans_cpu_ms(processes):
    usages = [os.wait4(process.pid, 0)[2] for process in processes]
    return sum(usage.ru_utime + usage.ru_stime for usage in usages) * 1000


def hook(session, event, **fields):
    """The arguments of `spawn` and `cpu_ms` for one of Claude Code's hooks."""
    return session.machine, ["sh", "-c", session.command(event)], session.payload(event, **fields), session.env
