"""The windows of VS Code and Cursor, Remote-SSH included.

An editor finds a window only by the exact URI of its root, and opens a new one for any other. So
the URI comes from the editor's own list of open windows, where the session's folder is in one.
"""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import platformdirs

from ...common import programs
from ..remote import hosts
from ..transport import LOCAL
from .window_systems import Front, WindowSystem

_MAX_FOLDER = 1024
NOT_SSH = ""  # the link of a window on a container or a tunnel, whose URI only the editor can make


class Editor(NamedTuple):
    command: str
    name: str  # in window titles, and of the macOS bundle
    data_folder: str
    bundle_id: str


EDITORS = {
    "code": Editor("code", "Visual Studio Code", "Code", "com.microsoft.VSCode"),
    "cursor": Editor("cursor", "Cursor", "Cursor", "com.todesktop.230313mzl4w4u92"),
}


class Window(NamedTuple):
    uri: str
    is_workspace: bool = False  # several roots, named in a .code-workspace file

    @property
    def link(self) -> str:
        """LOCAL, the ssh alias, or NOT_SSH."""
        parts = urlsplit(self.uri)
        if parts.scheme == "file":
            return LOCAL
        kind, _, alias = unquote(parts.netloc).partition("+")
        with suppress(ValueError, TypeError, KeyError):
            alias = json.loads(bytes.fromhex(alias))["hostName"]
        return alias if kind == "ssh-remote" else NOT_SSH

    @property
    def path(self) -> PurePosixPath:
        path = unquote(urlsplit(self.uri).path)
        return PurePosixPath(path.lower() if sys.platform == "win32" and self.link == LOCAL else path)

    @property
    def root(self) -> PurePosixPath:
        return self.path.parent if self.is_workspace else self.path

    @property
    def label(self) -> str:
        """What the title bar calls it."""
        name = f"{self.path.stem} (Workspace)" if self.is_workspace else self.path.name
        return (name if self.link == LOCAL else f"{name} [SSH: {self.link}]").lower()


def is_in_front(editor: Editor, folder: str, link: str, system: WindowSystem) -> bool:
    front, windows = system.front(), _open_windows(editor)
    window = _holding(folder, link, windows) or _window_for(folder, link)
    if window is None or any(each.label == window.label and each.path != window.path for each in windows):
        return False
    if front.application == editor.bundle_id and windows == [window]:
        return True  # macOS tells a title only with the Accessibility permission
    return _titled(editor, front, system, window.label)


def show(editor: Editor, folder: str, link: str, is_its_editor: bool = True) -> bool:
    """Returns whether there was a window to show."""
    link = NOT_SSH if hosts.via(link) else link
    windows = [each for each in _open_windows(editor) if each.link == link]
    window = _holding(folder, link, windows)
    if is_its_editor and link != NOT_SSH and not window and len(windows) <= 1:
        window = windows[0] if windows else _window_for(folder, link)  # its terminal may have left the root
    inside_bundle = f"/Applications/{editor.name}.app/Contents/Resources/app/bin/{editor.command}"
    program = shutil.which(editor.command) or shutil.which(inside_bundle)
    if not (window and program):
        return False
    # Never killed: this process may be the editor itself.
    process = programs.start(program, "--file-uri" if window.is_workspace else "--folder-uri", window.uri)
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=30)
    return True


def _titled(editor: Editor, front: Front, system: WindowSystem, label: str) -> bool:
    """The default title is "file - root - application", and on macOS "file — root"."""
    if front.application == editor.bundle_id:
        return f" — {system.title(front)}".lower().endswith(f" — {label}")
    return bool(front.window) and f" - {system.title(front)}".lower().endswith(f" - {label} - {editor.name.lower()}")


def _window_for(folder: str, link: str) -> Window | None:
    """The window that would hold a folder. Nothing of a host's goes in but the path, percent-encoded."""
    if link == LOCAL and re.match(r"[A-Za-z]:/", folder):
        folder = "/" + folder
    if not (folder.startswith("/") and folder.isprintable() and len(folder) <= _MAX_FOLDER):
        return None
    if ".." in folder.split("/") or "//" in folder:
        return None
    if link == LOCAL:
        return Window("file://" + quote(folder))
    # A URI's authority loses its case, so Remote-SSH spells such an alias in hex.
    is_plain = re.fullmatch(r"[a-z0-9._@-]+", link)
    alias = link if is_plain else json.dumps({"hostName": link}, separators=(",", ":")).encode().hex()
    return Window(f"vscode-remote://ssh-remote+{alias}{quote(folder)}")


def _holding(folder: str, link: str, windows: list[Window]) -> Window | None:
    """The one with the nearest root."""
    wanted = _window_for(folder, link)
    holding = [each for each in windows if wanted and each.link == link and wanted.path.is_relative_to(each.root)]
    return max(holding, key=lambda each: (len(each.root.parts), not each.is_workspace), default=None)


def _open_windows(editor: Editor) -> list[Window]:
    """The editor's windows, from a file that it writes whenever one loses the focus. An empty one has no URI."""
    file = Path(
        platformdirs.user_config_dir(editor.data_folder, False, roaming=True), "User/globalStorage/storage.json"
    )
    try:
        state = json.loads(file.read_bytes())["windowsState"]
        return [
            Window(each["workspaceIdentifier"]["configURIPath"], is_workspace=True)
            if "workspaceIdentifier" in each
            else Window(each.get("folder", ""))
            for each in state.get("openedWindows") or [state["lastActiveWindow"]]
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []
