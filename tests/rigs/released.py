"""tailbell 0.1.0, installed from this clone's history."""

import sys
from pathlib import Path

from tests.rigs import programs

COMMIT = "9c59ef5"


def tailbell():
    """The path of its command, in a virtual environment of its own."""
    folder = programs.TOOLS / f"tailbell-{COMMIT}"
    uv, archive = Path(sys.executable).with_name("uv"), folder / "source.tar.gz"
    git = (programs.debian("git"), "-c", "safe.directory=*", "-C", programs.ROOT)
    steps = (
        (uv, "venv", "--clear", "--python", Path(sys.executable).resolve(), folder),
        (*git, "archive", "--prefix=tailbell/", "-o", archive, COMMIT),
        (uv, "pip", "install", "--python", folder, archive),
    )
    with programs._one_installer():
        if not ((folder / "bin/tailbell").exists() or all(programs._install(*step) for step in steps)):
            programs.missing(f"the commit {COMMIT} in this clone, and a package index")
    return str(folder.resolve() / "bin/tailbell")
