"""Tailbell.app: a copy of this Python, signed ad hoc.

macOS takes notifications only from a signed application, and a Python from Homebrew, uv or conda is none.
"""

import os
import plistlib
import shutil
import sys
import tempfile
from pathlib import Path

from tailbell.core.errors import UndeliveredError
from tailbell.desk.screen.tools import Call

APP = Path.home() / "Applications/Tailbell.app"
EXECUTABLE = APP / "Contents/MacOS/Tailbell"
_IDENTIFIER = "io.github.tailbell"
_SIGNING_SECONDS = 60.0
_INFO = {
    "CFBundleIdentifier": _IDENTIFIER,
    "CFBundleName": "Tailbell",
    "CFBundleExecutable": EXECUTABLE.name,
    "CFBundlePackageType": "APPL",
    "CFBundleVersion": "1",
    "CFBundleShortVersionString": "1",
    "LSUIElement": True,  # no icon in the Dock
    "NSUserNotificationAlertStyle": "alert",  # asks that banners stay, until the user chooses otherwise
}


def fingerprint() -> str:
    """Changes when this Python is upgraded, which leaves a copy without its libraries."""
    status = _interpreter().stat()
    return f"{_interpreter()} {status.st_size} {status.st_mtime_ns}"


def is_current() -> bool:
    return _info() == _INFO | {"TailbellInterpreter": fingerprint()} and EXECUTABLE.exists()


def is_ours() -> bool:
    return _info().get("CFBundleIdentifier") == _IDENTIFIER


def build() -> None:
    if os.path.lexists(APP) and not is_ours():
        raise UndeliveredError(f"{APP} is another program's. Move it away")
    APP.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tailbell-", dir=APP.parent) as staging:
        draft = Path(staging, APP.name)
        _copy(_interpreter(), draft / EXECUTABLE.relative_to(APP))
        for library in Path(sys.base_prefix).glob("lib/libpython3.*.dylib"):  # some builds load it from ../lib
            _copy(library, draft / "Contents/lib" / library.name)
        (draft / "Contents/Info.plist").write_bytes(plistlib.dumps(_INFO | {"TailbellInterpreter": fingerprint()}))
        Call(["codesign", "--sign", "-", "--force", str(draft)]).run(_SIGNING_SECONDS)
        Call(["codesign", "--verify", "--strict", str(draft)]).run(_SIGNING_SECONDS)
        shutil.rmtree(APP, ignore_errors=True)
        draft.rename(APP)


def _info() -> dict[str, object]:
    try:
        return dict(plistlib.loads((APP / "Contents/Info.plist").read_bytes()))
    except Exception:  # plistlib lets its parser's errors through
        return {}


def _interpreter() -> Path:
    """In a framework build, bin/python3 only starts the one in Python.app."""
    in_framework = Path(sys.base_prefix, "Resources/Python.app/Contents/MacOS/Python")
    return (in_framework if in_framework.exists() else Path(getattr(sys, "_base_executable", sys.executable))).resolve()


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)  # without extended attributes, which codesign refuses
    target.chmod(0o755)
