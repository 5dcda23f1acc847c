"""Names the project that a session works in."""

from ...common import bare_os, home
from ...common.bare_os import as_utf8

_MAX_PATH = 1024


def locate(cwd: str, launched_in: str = "") -> "tuple[str, str]":
    """The project's name, and the folder that an editor would have open."""
    cwd, launched_in = (as_utf8(path[:_MAX_PATH]).replace("\\", "/") for path in (cwd, launched_in))
    root = bare_os.unless_stalled(lambda: _repository(cwd) or _repository(launched_in), "") or launched_in or cwd
    return root.rstrip("/").rpartition("/")[2] or "/", launched_in or root


def _repository(folder: str) -> str:
    # A repository of dotfiles in the home folder is nobody's project.
    while folder and folder != home.USER and "\0" not in folder:
        if bare_os.exists(f"{folder}/.git".encode("utf-8", "replace")):
            return folder
        folder = folder.rpartition("/")[0]
    return ""
