"""Installs tailbell from this clone and sets it up: python3 install.py [options of tailbell install]

With Python 3.11 or later it installs all of it, into a virtual environment of its own. With an
older one, as on a cluster, or with --host-side, it installs the host side, which downloads nothing.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).resolve().parent
VENV = Path.home() / ".local/share/tailbell/venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
LINK = Path.home() / ".local/bin/tailbell"


def modern_python() -> "str | None":
    if sys.version_info >= (3, 11):
        return sys.executable
    for name in (f"python3.{minor}" for minor in range(20, 10, -1)):
        # A version manager's shim can exist without its Python.
        if shutil.which(name) and subprocess.call([name, "-c", ""], stderr=subprocess.DEVNULL) == 0:
            return name
    return None


def install_package(python: str) -> bool:
    print(f"Installing tailbell into {VENV}", flush=True)
    pip = [str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--retries=1"]
    usable = os.access(str(SCRIPTS / "pip"), os.X_OK) and os.access(str(SCRIPTS / "python"), os.X_OK)
    if not usable and subprocess.call([python, "-m", "venv", "--clear", str(VENV)]):
        return False
    return subprocess.call([*pip, str(CLONE)]) == 0


def link_command() -> None:
    from tailbell.common import files
    from tailbell.host.setup import library

    library.remove_launcher(files.Changes())
    if sys.platform != "win32" and not os.path.lexists(str(LINK)):
        LINK.parent.mkdir(parents=True, exist_ok=True)
        LINK.symlink_to(SCRIPTS / "tailbell")
    folder = LINK.parent if LINK.resolve() == (SCRIPTS / "tailbell").resolve() else SCRIPTS
    if str(folder) not in os.environ.get("PATH", "").split(os.pathsep):
        print(f"The command is {folder / 'tailbell'}. Add that folder to your PATH.", flush=True)


def main(arguments: "list[str]") -> int:
    from tailbell import cli

    only_looks = {"--dry-run", "-h", "--help"} & set(arguments)
    python = None if only_looks or "--host-side" in arguments else modern_python()
    if python and install_package(python):
        link_command()
        return subprocess.call([str(SCRIPTS / "tailbell"), "install", *arguments])
    if sys.platform in ("darwin", "win32") and not (only_looks or "--host-side" in arguments):
        advice = "Get it from python.org, or with: brew install python. Then run this again."
        print("Nothing was set up." if python else f"Banners need Python 3.11 or later. {advice}", file=sys.stderr)
        return 1
    if python:
        print("That failed, so the host side goes in alone. It reports this machine's agents, but draws no banners.")
    elif sys.version_info < (3, 11):
        print("Installing the host side. To draw banners on this machine, run this with Python 3.11 or later.")
    return cli.main(["install", *(each for each in arguments if each != "--host-side")], host_only=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
