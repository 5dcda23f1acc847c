"""Runs on_windows.py in a real Windows Python under Wine. Wine has no toasts, so the fall to plyer is real."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rigs import programs
from tests.rigs.desk.desktop import start_display

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

UV = Path(sys.executable).with_name("uv")


def test_the_windows_listener_and_hook(laptop):
    wine = programs.debian("wine", "wine", "wine64")
    python = programs.conda("windows-python", "--platform", "win-64", "python=3.11") / "python.exe"
    start_display(laptop)
    laptop.env |= {"WINEPREFIX": str(laptop.root / "prefix"), "WINEDEBUG": "-all", "CI": "true"}
    laptop.env |= {"PATH": programs.SYSTEM_PATH, "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}

    def in_wine(*command):
        done = laptop.execute(wine, *command, timeout=1200)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    in_wine("winecfg", "-v", "win10")
    in_wine(python, "-m", "venv", "--without-pip", "venv")
    source = shutil.copytree(programs.ROOT, laptop.root / "source", ignore=shutil.ignore_patterns(".*", "build"))
    for_windows = ("--python-platform=x86_64-pc-windows-msvc", "--python-version=3.11", "--link-mode=copy")
    target = ("--python", sys.executable, "--target", laptop.home / "venv/Lib/site-packages")
    packages = (source, "psutil", "pytest", "pytest-timeout")
    subprocess.run([UV, "pip", "install", *for_windows, *target, *packages], check=True)
    # What install.py's pip needs, so that nothing under Wine uses the network.
    wheels = laptop.root / "wheels"
    download = ("pip", "download", "-q", "--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:")
    names = [path.name.split("-")[:2] for path in target[-1].glob("*.dist-info") if "tailbell" not in path.name]
    pins = [f"{name}=={version.removesuffix('.dist')}" for name, version in names]
    subprocess.run([UV, "tool", "run", *download, "--no-deps", "-d", wheels, "setuptools", *pins], check=True)
    laptop.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "Z:" + str(wheels).replace("/", "\\")}

    tests = f"Z:{source}/tests/slow/on_windows.py"
    report = in_wine(
        "venv/Scripts/python.exe", "-X", "utf8", "-m", "pytest", "--noconftest", "--tb=short", "-rP", tests
    )
    print(report)
    assert "5 passed, 1 skipped" in report
