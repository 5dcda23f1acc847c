"""Tailbell.app: a copy of this Python, signed ad hoc.

macOS takes notifications only from a signed application, and a Python from Homebrew, uv or conda is none.
"""

import os
import plistlib
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from tailbell.core.errors import UndeliveredError
from tailbell.desk.screen.tools import Call
from tailbell.desk.systems import BUNDLE_ID

from ... import ICON

APP = Path.home() / "Applications/Tailbell.app"
EXECUTABLE = APP / "Contents/MacOS/Tailbell"
SERVE = "from tailbell_backends.mac.app import inside; inside.serve()"
# macOS starts the bundle with no arguments for a click. A bare Python still imports sitecustomize.
_PASS_ON_CLICK = "from tailbell_backends.mac.app import inside; inside.pass_on_click()\n"
_RESOURCES = "Contents/Resources"  # codesign takes a file anywhere else for code
_LSREGISTER = "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
_TOOL_SECONDS = 60.0


def variables() -> dict[str, str]:
    """The environment in which the copy finds this Python's library and packages.

    The launcher's name alone fails where the virtual environment was made through a symlink, as uv's Pythons are run.
    """
    python = str(Path(sys.executable).with_name("python") if sys.prefix != sys.base_prefix else sys.executable)
    return {"__PYVENV_LAUNCHER__": python, "PYTHONHOME": sys.base_prefix, "PYTHONDONTWRITEBYTECODE": "1"}


def is_current() -> bool:
    return _stored_info() == _info() and EXECUTABLE.exists()


def is_ours() -> bool:
    return _stored_info().get("CFBundleIdentifier") == BUNDLE_ID


def build() -> None:
    """Builds it at its one path, where it keeps the permission that an earlier build was given."""
    if os.path.lexists(APP) and not is_ours():
        raise UndeliveredError(f"{APP} is another program's. Move it away")
    APP.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tailbell-", dir=APP.parent) as staging:
        draft = Path(staging, APP.name)
        _copy(_interpreter(), draft / EXECUTABLE.relative_to(APP))
        for library in Path(sys.base_prefix).glob("lib/libpython3.*.dylib"):  # some builds load it from ../lib
            _copy(library, draft / "Contents/lib" / library.name)
        (draft / _RESOURCES).mkdir()
        (draft / _RESOURCES / "Tailbell.icns").write_bytes(
            _icns_chunk(b"icns", _icns_chunk(b"ic09", ICON.read_bytes()))
        )
        (draft / _RESOURCES / "sitecustomize.py").write_text(_PASS_ON_CLICK)
        (draft / "Contents/Info.plist").write_bytes(plistlib.dumps(_info()))
        Call(["codesign", "--sign", "-", "--force", str(draft)]).run(_TOOL_SECONDS)
        Call(["codesign", "--verify", "--strict", str(draft)]).run(_TOOL_SECONDS)
        shutil.rmtree(APP, ignore_errors=True)
        draft.rename(APP)
    register()


def register() -> None:
    """Makes Launch Services know the bundle. Until it does, macOS refuses notifications without asking anyone."""
    _lsregister("-f")


def remove() -> None:
    _lsregister("-u")
    shutil.rmtree(APP)


def _lsregister(option: str) -> None:
    Call([shutil.which("lsregister") or _LSREGISTER, option, str(APP)]).output(_TOOL_SECONDS)


def _info() -> dict[str, object]:
    interpreter = _interpreter()
    for_a_click = {"PYTHONPATH": str(APP / _RESOURCES)}
    if state := os.environ.get("XDG_STATE_HOME"):
        for_a_click["XDG_STATE_HOME"] = state
    return {
        "CFBundleIdentifier": BUNDLE_ID,
        "CFBundleName": "Tailbell",
        "CFBundleExecutable": EXECUTABLE.name,
        "CFBundleIconFile": "Tailbell",
        "CFBundlePackageType": "APPL",
        "CFBundleVersion": "2",
        "CFBundleShortVersionString": "2",
        "LSEnvironment": variables() | for_a_click,
        "LSUIElement": True,  # no icon in the Dock
        "NSLocalNetworkUsageDescription": "Tailbell follows your coding agents on other machines.",
        "NSUserNotificationAlertStyle": "alert",  # asks that banners stay, until the user chooses otherwise
        # An upgrade of Python leaves the copy without its libraries.
        "TailbellInterpreter": f"{interpreter} {interpreter.stat().st_size} {interpreter.stat().st_mtime_ns}",
    }


def _stored_info() -> dict[str, object]:
    try:
        return dict(plistlib.loads((APP / "Contents/Info.plist").read_bytes()))
    except Exception:  # plistlib lets its parser's errors through
        return {}


def _interpreter() -> Path:
    """The real executable. In a framework build, bin/python3 only starts the one in Python.app."""
    in_framework = Path(sys.base_prefix, "Resources/Python.app/Contents/MacOS/Python")
    return (in_framework if in_framework.exists() else Path(sys.executable)).resolve()


def _icns_chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">4sI", kind, 8 + len(content)) + content


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)  # without extended attributes, which codesign refuses
    target.chmod(0o755)
