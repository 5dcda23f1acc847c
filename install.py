"""Installs tailbell from this clone and sets it up: python3 install.py [options of tailbell install]

All of it goes into a virtual environment of its own. That needs Python 3.11 or later, which a desktop
without one gets through uv. Any other machine with an older Python, such as a cluster, gets the host
side alone, which downloads nothing. So does --host-side.
"""

import io
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CLONE = Path(__file__).resolve().parent
DATA = Path.home() / ".local/share/tailbell"
VENV = DATA / "venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
LINK = Path.home() / ".local/bin/tailbell"
FETCHED_VERSION = "3.13"
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--retries=1")
NO_PYTHON = """\
Banners need Python 3.11 or later with pip and venv, and a way to PyPI. Then run this again.
  macOS and Windows: get Python from python.org
  Debian and Ubuntu: sudo apt install python3-pip python3-venv"""


def succeeds(*command: object) -> bool:
    """Runs a command in silence."""
    try:
        return not subprocess.run(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, check=False
        ).returncode
    except OSError:
        return False


def is_desktop() -> bool:
    """Whether a person sits at this machine. A cluster may have a display too, forwarded or in a job."""
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")))
    is_remote = any(map(os.environ.get, ("SSH_CONNECTION", "SLURM_JOB_ID")))
    return sys.platform in ("darwin", "win32") or (has_display and not is_remote)


def modern_python() -> "str | None":
    if sys.version_info >= (3, 11):
        return sys.executable
    # Each is run, since a version manager's shim can exist without its Python.
    return next(
        (name for name in (f"python3.{minor}" for minor in range(20, 10, -1)) if succeeds(name, "-c", "")), None
    )


def make_environment_with_uv() -> bool:
    print(f"This is Python {sys.version.split()[0]}, and banners need 3.11 or later.")
    print(
        f"Getting Python {FETCHED_VERSION} through uv, into {DATA / 'python'}. Only tailbell will use it.", flush=True
    )
    with tempfile.TemporaryDirectory() as folder:
        if not shutil.which("uv"):
            subprocess.call([sys.executable, *PIP_INSTALL, "--only-binary=:all:", "--target", folder, "uv"])
        uv = shutil.which("uv") or shutil.which("uv", path=os.path.join(folder, "bin"))
        if not uv:
            return False
        shutil.rmtree(str(VENV), ignore_errors=True)
        variables = dict(os.environ, UV_PYTHON_INSTALL_DIR=str(DATA / "python"))
        command = [uv, "venv", "--quiet", "--no-project", "--seed", "--python", FETCHED_VERSION, str(VENV)]
        return subprocess.call(command, env=variables) == 0


def make_environment(python: "str | None") -> bool:
    if python:
        return subprocess.call([python, "-m", "venv", "--clear", str(VENV)]) == 0
    return make_environment_with_uv()


def install_package() -> bool:
    """Installs from a copy, since a build in the clone would pick up what an earlier version's build left there."""
    print(f"Installing tailbell into {VENV}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        source = os.path.join(folder, "tailbell")
        shutil.copytree(str(CLONE), source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
        return subprocess.call([str(SCRIPTS / "python"), *PIP_INSTALL, source]) == 0


def link_command() -> Path:
    """Returns the folder that has the command."""
    from tailbell.common import files
    from tailbell.host.setup import library

    library.remove_launcher(files.Changes())
    if sys.platform != "win32" and not os.path.lexists(str(LINK)):
        LINK.parent.mkdir(parents=True, exist_ok=True)
        LINK.symlink_to(SCRIPTS / "tailbell")
    return LINK.parent if LINK.resolve() == (SCRIPTS / "tailbell").resolve() else SCRIPTS


def command_to_extend_path(folder: Path) -> str:
    """What the person can paste into their shell, to have that folder on PATH from the next terminal on."""
    if sys.platform == "win32":
        quoted = str(folder).replace("'", "''")
        current = "[Environment]::GetEnvironmentVariable('Path', 'User')"
        return f"[Environment]::SetEnvironmentVariable('Path', '{quoted};' + {current}, 'User')    # in PowerShell"
    shell = os.path.basename(os.environ.get("SHELL", ""))
    if shell == "fish":
        return f"fish_add_path {shlex.quote(str(folder))}"
    files = {"zsh": ".zshrc", "bash": ".bash_profile" if sys.platform == "darwin" else ".bashrc"}
    line = f'export PATH="$HOME/{folder.relative_to(Path.home())}:$PATH"'
    return f"echo '{line}' >> ~/{files.get(shell, '.profile')}"


def print_next_steps(folder: Path, has_succeeded: bool) -> None:
    print("\nNext:")
    if folder not in map(Path, os.environ.get("PATH", "").split(os.pathsep)):
        print(f"- The command is {folder / 'tailbell'}. To put it on your PATH, run this and open a new terminal:")
        print(f"    {command_to_extend_path(folder)}")
    if has_succeeded:
        print("- For agents on a cluster or another host, run: tailbell install HOST")
    else:
        print("- Mend what is reported above, and run: tailbell install")


def install_host_side(arguments: "list[str]") -> int:
    from tailbell import cli

    return cli.main(["install", *(each for each in arguments if each != "--host-side")], host_only=True)


def main(arguments: "list[str]") -> int:
    if {"--host-side", "--dry-run", "-h", "--help"} & set(arguments):
        return install_host_side(arguments)
    # One that works is kept: a listener may be running from it, and Windows cannot delete a program that runs.
    has_environment, python = succeeds(SCRIPTS / "python", "-c", "import pip"), modern_python()
    if not (has_environment or python or is_desktop()):
        print("Installing the host side. To draw banners on this machine, run this with Python 3.11 or later.")
        return install_host_side(arguments)
    if (has_environment or make_environment(python)) and install_package():
        folder = link_command()
        status = subprocess.call([str(SCRIPTS / "tailbell"), "install", *arguments])
        print_next_steps(folder, has_succeeded=status == 0)
        return status
    if is_desktop():
        print(f"Nothing was set up. {NO_PYTHON}", file=sys.stderr)
        return 1
    print("That failed, so the host side goes in alone. It reports this machine's agents, but draws no banners.")
    return install_host_side(arguments)


if __name__ == "__main__":
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe's own encoding cannot hold every path
    sys.exit(main(sys.argv[1:]))
