"""install.py on a desktop whose Python is too old, with the real pip and uv.

uv's own Pythons are on GitHub, so it is given a list with one instead: conda-forge's, packed as those are.
"""

import json
import os
import platform
import re
import subprocess
import tarfile

import pytest

from tests.rigs import programs
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

INSTALL = programs.ROOT / "install.py"


@pytest.fixture
def old_python(laptop):
    laptop.provide(programs.conda("python3.9", "python=3.9", "pip") / "bin/python3.9", "python3")
    laptop.env |= {"SHELL": "/bin/zsh", "UV_PYTHON_DOWNLOADS_JSON_URL": str(laptop.root / "pythons.json")}
    (laptop.root / "pythons.json").write_text("{}")
    return laptop


def offer_python(machine):
    prefix = programs.conda("python3.13", "python=3.13")
    with tarfile.open(machine.root / "python.tar.gz", "w:gz", compresslevel=1) as archive:
        for folder in ("bin", "lib"):
            archive.add(prefix / folder, f"python/{folder}")
    version = subprocess.check_output([prefix / "bin/python", "-V"], text=True).split()[1]
    entry = dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True))
    entry |= {"name": "cpython", "arch": {"family": platform.machine(), "variant": None}, "os": "linux", "libc": "gnu"}
    entry |= {"prerelease": "", "url": (machine.root / "python.tar.gz").as_uri(), "sha256": None, "variant": None}
    (machine.root / "pythons.json").write_text(json.dumps({f"cpython-{version}": entry}))


def install(machine):
    index = {name: value for name, value in os.environ.items() if re.search(r"(?i)^(pip|uv)_|proxy|cert|_ca_", name)}
    return machine.execute("python3", "-B", INSTALL, "--agent=claude", env=index | machine.env, timeout=600)


def test_a_desktop_gets_a_newer_python_and_ends_in_a_banner(old_python):
    machine, desktop = old_python, Desktop(old_python)
    offer_python(machine)
    done = install(machine)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("This is Python 3.9")
    assert desktop.titles()[0].startswith("tailbell: It works.")

    *_, add_to_path, last = done.stdout.splitlines()
    assert "tailbell install HOST" in last
    machine.execute("sh", "-c", add_to_path)
    assert machine.execute("sh", "-c", ". ./.zshrc; tailbell status").returncode == 0

    (machine.root / "python.tar.gz").unlink()
    again = install(machine)
    assert (again.returncode, "through uv" in again.stdout) == (0, False)
    machine.session().prompt().ask()
    until(lambda: "heron: needs your permission" in desktop.titles())


def test_a_desktop_that_can_get_no_python_is_told_what_to_do(old_python):
    old_python.env["DISPLAY"] = ":none"
    done = install(old_python)
    assert (done.returncode, (old_python.home / ".tailbell").exists()) == (1, False)
    assert "Nothing was set up. Banners need Python 3.11" in done.stderr


@pytest.mark.parametrize("variable", ["SSH_CONNECTION", "SLURM_JOB_ID"])
def test_a_cluster_downloads_nothing_even_with_a_display(old_python, variable):
    old_python.env |= {"DISPLAY": "forwarded:10", variable: "1"}
    assert install(old_python).stdout.startswith("Installing the host side")
    assert not (old_python.home / ".local/share").exists()
