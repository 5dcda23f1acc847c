"""Runs the tests and linters through tox, which it installs into .venv: python3 check.py [options of tox]"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).resolve().parent
SCRIPTS = CLONE / ".venv" / ("Scripts" if sys.platform == "win32" else "bin")
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")


def pythons_for_tox() -> "list[str]":
    """With micromamba at hand, each Python comes from conda-forge. Otherwise tox skips those it cannot find."""
    folders = []
    for version in PYTHONS if shutil.which("micromamba") else ():
        prefix = CLONE / ".tools" / f"python{version}"
        if version != "{}.{}".format(*sys.version_info):
            if not prefix.exists():
                where = ["-r", str(CLONE / ".tools/mamba"), "-p", str(prefix)]
                subprocess.call(["micromamba", "create", "-qy", *where, "-c", "conda-forge", f"python={version}"])
            folders.append(str(prefix / "bin"))
    return folders


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):
        print("The tests need Python 3.11 or later.", file=sys.stderr)
        return 1
    if not shutil.which("tox", path=str(SCRIPTS)):
        if subprocess.call([sys.executable, "-m", "venv", str(SCRIPTS.parent)]):
            return 1
        subprocess.check_call([str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", "tox>=4.22", "tox-uv"])
    path = os.pathsep.join([str(SCRIPTS), *pythons_for_tox(), os.environ.get("PATH", "")])
    strictness = ["--skip-missing-interpreters", "false" if os.environ.get("CI") == "true" else "true"]
    return subprocess.call([str(SCRIPTS / "tox"), *strictness, *arguments], cwd=CLONE, env=dict(os.environ, PATH=path))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
