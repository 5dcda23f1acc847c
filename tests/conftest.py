import os
import shutil
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Tests that call tailbell in this process get a scratch home too. It is read once, at import."""
    scratch = tempfile.mkdtemp(prefix="tb-")
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in ("SYSTEMROOT", "COMPUTERNAME"):
                patch.delenv(name)
        patch.setenv("HOME", scratch)
        patch.setenv("USERPROFILE", scratch)
        import tailbell.common.bare_os

        patch.setattr(tailbell.common.bare_os, "environment", lambda: dict(os.environ))
        import tailbell.common.home

        patch.setattr("platformdirs.user_state_path", lambda *_, **__: Path(scratch, "state"))
        import tailbell.desk.paths


@pytest.fixture
def scratch():
    """A folder with a short path, since sockets go in it."""
    folder = Path(tempfile.mkdtemp(prefix="tb-", dir="/tmp")).resolve()
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def faked_clock():
    """The variables that put a program's wall clock, and nothing else, under libfaketime."""
    from tests.rigs import programs

    programs.debian("faketime")
    library = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))
    earlier = set(Path("/dev/shm").iterdir())
    yield {"LD_PRELOAD": library, "FAKETIME_DONT_FAKE_MONOTONIC": 1, "NO_FAKE_STAT": 1}
    # A hook exits too abruptly for it to remove these, and `faketime` fails if it later gets the same pid.
    for left in set(Path("/dev/shm").glob("*faketime_s*_[0-9]*")) - earlier:
        if not psutil.pid_exists(int(left.name.rpartition("_")[2])):
            left.unlink(missing_ok=True)


@pytest.fixture
def new_machine(scratch):
    from tests.rigs.machine import Machine

    machines = []

    def make(name, **options):
        machines.append(Machine(scratch / name, **options))
        return machines[-1]

    yield make
    for machine in machines:
        machine.close()


@pytest.fixture
def laptop(new_machine):
    return new_machine("laptop")


@pytest.fixture
def installed(laptop):
    """A laptop with Claude Code's hooks registered, which the Python under test runs."""
    laptop.use_python(sys.executable)
    laptop.install()
    return laptop


@pytest.fixture
def host(new_machine):
    """A host on which tailbell will run under a real Python 3.6."""
    from tests.rigs import programs

    machine = new_machine("host")
    machine.use_python(programs.python36())
    machine.tailbell = str(machine.home / ".local/bin/tailbell")
    del machine.env["LANG"]
    return machine


@pytest.fixture
def host_side(host):
    """A host with the host side alone, and Claude Code's hooks, installed from this clone."""
    host.install_host_side()
    return host


@pytest.fixture
def cluster(scratch, laptop, host):
    """An sshd for `host`, which the laptop's ssh config calls "cluster". Nobody is logged in yet."""
    from tests.rigs.cluster.sshd import Sshd

    return Sshd(scratch / "sshd", host).introduce(laptop)
