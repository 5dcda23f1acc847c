"""Names the project that a session works in, and its worktree or branch. It reads git's files, and never runs git."""

from ...common import bare_os, deadlines, home
from ...common.bare_os import as_utf8
from ...core.events import Origin

_MAX_PATH = 1024
_BRANCH = "ref: refs/heads/"


def locate(session: Origin, cwd: str, launched_in: str = "") -> None:
    """Fills in the project, the folder that an editor would have open, and what git knows."""
    cwd, launched_in = (as_utf8(path[:_MAX_PATH]).replace("\\", "/") for path in (cwd, launched_in))

    def look() -> "tuple[str, str, str]":
        root = _root(cwd) or _root(launched_in)
        return (root, *_checkout(root)) if root else ("", "", "")

    root, session.repository, session.branch = deadlines.unless_stalled(look, ("", "", ""))
    root = root or launched_in or cwd
    session.project, session.folder = root.rstrip("/").rpartition("/")[2] or "/", launched_in or root


def _root(folder: str) -> str:
    # A repository of dotfiles in the home folder is nobody's project.
    while folder and folder != home.USER and "\0" not in folder:
        if bare_os.exists(f"{folder}/.git".encode("utf-8", "replace")):
            return folder
        folder = folder.rpartition("/")[0]
    return ""


def _checkout(root: str) -> "tuple[str, str]":
    """Names a checkout: a worktree by its repository's name and its own, any other by no name and its branch."""
    _, is_elsewhere, path = _first_line(f"{root}/.git").replace("\\", "/").partition("gitdir: ")
    is_absolute = path.startswith("/") or path[1:2] == ":"
    git_folder = (path if is_absolute else f"{root}/{path}") if is_elsewhere else f"{root}/.git"
    parts = _normal_parts(git_folder)
    if parts[-2:-1] == ["worktrees"]:
        # It may be heron/.git, heron/.bare or heron.git.
        repository = next((part for part in reversed(parts[:-2]) if part not in (".git", ".bare")), "")
        return repository[:-4] if repository.endswith(".git") else repository, root.rstrip("/").rpartition("/")[2]
    head = _first_line(f"{git_folder}/HEAD")
    branch = head[len(_BRANCH) :] if head.startswith(_BRANCH) else ""
    return "", "" if branch == ".invalid" else branch  # a reftable's HEAD is only a placeholder


def _normal_parts(path: str) -> "list[str]":
    parts: "list[str]" = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return parts


def _first_line(path: str) -> str:
    try:
        with open(path.encode("utf-8", "replace"), "rb", buffering=0) as file:
            return file.read(_MAX_PATH).decode("utf-8", "replace").partition("\n")[0].strip()
    except (OSError, ValueError):
        return ""
