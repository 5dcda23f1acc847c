"""Finds the programs that tests need, installs them where it may, and otherwise skips.

Under CI=true nothing skips. What is downloaded goes into .tools/.
"""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


@contextlib.contextmanager
def _one_installer():
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _install(*command, env=None):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env, check=False)
    print(done.stdout[-2000:], done.stderr[-2000:])
    return done.returncode == 0


def debian(program, *packages):
    """The path of a system program, from the Debian packages named, or the one of its own name."""
    packages = packages or (program,)
    if not shutil.which(program, path=SYSTEM_PATH) and os.geteuid() == 0 and shutil.which("apt-get"):
        env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        install = ("apt-get", "install", "-y", "-q", "--no-install-recommends", *packages)
        with _one_installer():
            if not _install(*install, env=env) and _install("apt-get", "update"):
                _install(*install, env=env)
    return shutil.which(program, path=SYSTEM_PATH) or missing("the Debian packages " + " ".join(packages))


def conda(name, *specs):
    """The prefix of a conda-forge environment."""
    prefix = TOOLS / name
    with _one_installer():
        if not (prefix / "conda-meta/history").exists() and shutil.which("micromamba"):
            _install("micromamba", "create", "-qy", "-r", TOOLS / "mamba", "-p", prefix, "-c", "conda-forge", *specs)
    if not (prefix / "conda-meta/history").exists():
        missing(f"micromamba, to install {' '.join(specs)} from conda-forge")
    return prefix.resolve()


def python36():
    return str(conda("python3.6", "python=3.6") / "bin/python3.6")


def pypi(package, pinned, python_version, unpinned=()):
    """The bin folder of the tests' own copy of a Python program. `unpinned` are dependencies taken at any version."""
    is_newest = os.environ.get("AGENTS") == "newest"
    python = conda(f"python{python_version}", f"python={python_version}") / "bin/python"
    prefix, uv = TOOLS / f"{package}-{'newest' if is_newest else pinned}", (sys.executable, "-m", "uv", "--quiet")
    with _one_installer():
        if is_newest or not (prefix / "installed").exists():
            _install(*uv, "venv", "--allow-existing", "--python", python, prefix)
            (prefix / "unpinned").write_text("\n".join(unpinned))
            wanted = ("--upgrade", package) if is_newest else (f"{package}=={pinned}",)
            if not _install(*uv, "pip", "install", "--python", prefix, "--override", prefix / "unpinned", *wanted):
                missing(f"{package} from PyPI")
            (prefix / "installed").touch()
    return prefix.resolve() / "bin"


def release(package, pinned):
    """The version of an npm package to test: the pinned one, or with AGENTS=newest the registry's latest."""
    if os.environ.get("AGENTS") != "newest":
        return pinned
    return subprocess.run(
        ["npm", "view", package, "version"], capture_output=True, text=True, check=True
    ).stdout.strip()


def npm(name, *packages, node=None):
    """The bin folder of the tests' own copy of some npm packages. `node` is one that they need to be installed."""
    prefix = TOOLS / name
    with _one_installer():
        if not (prefix / "node_modules/.bin").exists() and shutil.which("npm"):
            # Their install scripts must not see the real home.
            home = TOOLS / "npm-home"
            home.mkdir(exist_ok=True)
            user_config = os.environ.get("NPM_CONFIG_USERCONFIG", str(Path.home() / ".npmrc"))
            env = os.environ | {"HOME": str(home), "NPM_CONFIG_USERCONFIG": user_config}
            env["PATH"] = f"{node.parent}{os.pathsep}{env['PATH']}" if node else env["PATH"]
            _install("npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, *packages, env=env)
    if not (prefix / "node_modules/.bin").exists():
        missing("npm, to install " + " ".join(packages))
    return prefix.resolve() / "node_modules/.bin"
