"""The copy of the host side that hooks run: ~/.tailbell/lib.

Hooks never run from a virtual environment or a clone, so those can be upgraded, moved or deleted.
"""

import os
import re
import shutil
import sys
import time
from pathlib import Path

from ... import __version__
from ...common import bare_os, files, home, programs, pythons
from ...common.files import Changes
from . import bundle

_PACKAGE = Path(__file__).resolve().parents[2]
_HOST_SIDE = ("core", "common", "channels", "host")
_VERSION_FILE = "tailbell/__init__.py"
_HOOK_SCRIPT_SOURCE = "tailbell/host/hook.sh"
SPARE = home.ROOT + "/spare"  # what hooks run while the library is rewritten
_RUN_THE_SPARE = 'set -- "$1" "${2-}" "$HOME/.tailbell/spare"\n'
_HOOK_IMPORTS_SECONDS = 1.0
LAUNCHER = home.USER + "/.local/bin/tailbell"
_LAUNCHER_TEXT = f"""\
#!/bin/sh
# tailbell's host side, written by `tailbell install`.
python=
[ -r "$HOME/.tailbell/python" ] && IFS= read -r python <"$HOME/.tailbell/python"
for python in "$python" {" ".join(pythons.PYTHONS)}; do
    command -v "$python" >/dev/null || continue
    exec "$python" -I -S -c 'import sys
sys.path.insert(0, sys.argv.pop(1))
from tailbell.cli import main
sys.exit(main())' "$HOME/.tailbell/lib" "$@"
done
echo "tailbell: found no Python 3" >&2
exit 127
"""


def sources() -> "dict[str, str]":
    """The host side's files, by their path under the library."""
    paths = [*_PACKAGE.glob("*.py"), *(path for folder in _HOST_SIDE for path in _PACKAGE.glob(folder + "/**/*"))]
    wanted = (path for path in sorted(paths) if path.suffix in (".py", ".sh", ".js"))
    return {path.relative_to(_PACKAGE.parent).as_posix(): path.read_text("utf-8") for path in wanted}


def installed_version() -> "str | None":
    found = re.search(r'__version__ = "(.+)"', files.read_text(f"{home.LIBRARY}/{_VERSION_FILE}") or "")
    return found.group(1) if found else None


def is_newer(version: "str | None", than: "str | None" = __version__) -> bool:
    first, second = ([int(number) for number in re.findall(r"\d{1,9}", text or "")[:3]] for text in (version, than))
    return first > second


def copy(changes: Changes) -> bool:
    """Brings the library, hook.sh and the interpreter up to date. Returns whether anything had to change."""
    wanted = sources()
    if not changes.dry_run:
        home.make_folder(home.LIBRARY)
        os.chmod(home.ROOT, 0o700)
    outdated = [name for name in wanted if files.read_text(f"{home.LIBRARY}/{name}") != wanted[name]]
    if outdated and not changes.dry_run and os.path.exists(home.HOOK_SCRIPT):
        _divert_hooks(wanted)
        shutil.rmtree(bundle.FOLDER, ignore_errors=True)
    # The version is last, so that a copy that was cut short is redone.
    changed = [changes.write(f"{home.LIBRARY}/{name}", wanted[name]) for name in outdated if name != _VERSION_FILE]
    changed.append(changes.write(home.HOOK_SCRIPT, wanted[_HOOK_SCRIPT_SOURCE]))
    for path in Path(home.LIBRARY).glob("**/*.py"):
        if path.relative_to(home.LIBRARY).as_posix() not in wanted:
            changed.append(changes.remove(str(path)))
    changed.append(changes.write(f"{home.LIBRARY}/{_VERSION_FILE}", wanted[_VERSION_FILE]))
    if not starts(recorded_python()):
        changed.append(changes.write(home.INTERPRETER, _best_python() + "\n"))
    if sys.platform == "darwin":
        changed.append(changes.write(home.NODE, bare_os.hostname() + "\n"))
    if not changes.dry_run:  # if this fails, hooks are only slower
        programs.output(*pythons.command(bundle.make, recorded_python(), home.LIBRARY), seconds=60)
    return any(changed)


def _divert_hooks(wanted: "dict[str, str]") -> None:
    """Has hooks run a whole spare copy, since one that imported from two versions at once would lose its event.

    The spare stays afterwards, for the workers that those hooks have started.
    """
    if not (files.read_text(home.HOOK_SCRIPT) or "").startswith(_RUN_THE_SPARE):
        shutil.rmtree(SPARE, ignore_errors=True)
    for name, text in wanted.items():
        Changes().write(f"{SPARE}/{name}", text)
    files.write_text(home.HOOK_SCRIPT, _RUN_THE_SPARE + wanted[_HOOK_SCRIPT_SOURCE])
    time.sleep(_HOOK_IMPORTS_SECONDS)  # for those that had begun


def recorded_python() -> str:
    return bare_os.as_path((files.read_text(home.INTERPRETER) or "").strip())


def starts(python: str) -> bool:
    """Whether the interpreter starts, even without the libraries that a `module load` in this shell has brought."""
    bare = {name: value for name, value in os.environ.items() if not name.endswith("LD_LIBRARY_PATH")}
    check = "import sys; sys.exit(sys.version_info < (3, 6))"
    return programs.output(python, "-I", "-S", "-c", check, seconds=30, env=bare) is not None


def _best_python() -> str:
    """The interpreter for hooks.

    On Linux the system's comes first: it is on the node's own disk, and outlasts any conda or pyenv.
    Then this one, but outside its virtual environment, which may be deleted.
    """
    in_venv = sys.prefix != sys.base_prefix
    own = Path(getattr(sys, "_base_executable", sys.executable) if in_venv else sys.executable).as_posix()
    own = re.sub(r"/Cellar/([^/]+)/[^/]+/", r"/opt/\1/", own)  # Homebrew deletes a version's folder at an upgrade
    names = [*(pythons.SYSTEM_PYTHONS if sys.platform == "linux" else ()), own, *pythons.PYTHONS]
    return next(filter(starts, filter(None, map(shutil.which, names))), own)


def add_launcher(changes: Changes) -> "str | None":
    """Adds the command `tailbell` to a host. Says what it did, if anything."""
    if os.path.lexists(LAUNCHER) and not _launcher_is_ours():
        return f"{files.pretty(LAUNCHER)} is already there, and was left as it is."
    if not changes.write(LAUNCHER, _LAUNCHER_TEXT, new_mode=0o755):
        return None
    return f"Added the command {files.pretty(LAUNCHER)}"


def remove_launcher(changes: Changes) -> bool:
    return _launcher_is_ours() and changes.remove(LAUNCHER)


def _launcher_is_ours() -> bool:
    return _LAUNCHER_TEXT.splitlines()[1] in (files.read_text(LAUNCHER) or "")
