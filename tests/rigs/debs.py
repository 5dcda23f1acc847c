"""Debian packages unpacked under .tools/, for daemons whose installation would add users and start services."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.rigs import programs


def unpacked(name, *packages):
    """A tree that holds the packages, and whatever they need that this machine lacks."""
    tree = programs.TOOLS / name
    if not tree.exists():
        if not shutil.which("apt-get"):
            programs.missing("apt-get, to download " + " ".join(packages))
        programs.TOOLS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=programs.TOOLS) as folder:
            options = ["-qy", "--download-only", "--reinstall", "--no-install-recommends", "-oDebug::NoLocking=1"]
            download = ["apt-get", "install", *options, f"-oDir::Cache::archives={folder}", *packages]
            if subprocess.run(download, check=False).returncode:
                subprocess.run(["apt-get", "update"], check=True)
                subprocess.run(download, check=True)
            for package in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, f"{folder}/tree"], check=True)
            Path(folder, "tree").rename(tree)
    return tree.resolve()
