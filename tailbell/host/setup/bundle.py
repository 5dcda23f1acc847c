"""All that one agent's hook imports, compiled into one file, which hook.sh runs first.

Finding, opening and importing some thirty modules is half of what the hook adds to Python's start, and
on NFS each is a request to the server. Without the file, as in the plugin, they are imported as usual.
"""

import functools
import importlib
import marshal
import os
import sys
from types import CodeType, FrameType

from ...common import bare_os, home
from .. import agents, hook

FOLDER = home.LIBRARY + "/bundles"

# Paths start at sys.path[0], since another node may mount the home elsewhere.
_LOADER = """
import sys
sys.modules.update((name, type(sys)(name)) for name, _, _ in modules)
for name, file, code in modules:
    module = sys.modules[name]
    parent, _, child = name.rpartition(".")
    module.__file__, module.__package__ = f"{sys.path[0]}/{file}", parent
    if file.endswith("/__init__.py"):
        module.__path__, module.__package__ = [module.__file__.rpartition("/")[0]], name
    exec(code, vars(module))
    if parent:
        setattr(sys.modules[parent], child, module)
"""


def make() -> None:
    """Writes each agent's bundle. To be run in a process of its own, by the interpreter that hooks use."""
    if sys.version_info.releaselevel != "final":
        return  # it has the tag of the release, and other bytecode
    loader = compile(_LOADER, "<bundle>", "exec")
    _forget(list(filter(_is_ours, sys.modules)))
    common = _imported_by(hook.__name__)
    for name in (*agents.NAMES, "generic"):
        own = _imported_by(f"{agents.__name__}.{name}")
        _forget([module for module, _ in own])  # the next agent may need some of them too
        bundle = (loader, {"modules": list(map(_compiled, common + own))})  # the arguments of `exec`
        path = f"{FOLDER}/{name}.{sys.implementation.cache_tag}"
        if _stored(path) != bundle:
            home.replace(path, marshal.dumps(bundle))


def _stored(path: str) -> object:
    try:
        return marshal.loads(bare_os.read(path))
    except (EOFError, ValueError, TypeError):
        return None


def _imported_by(module: str) -> "list[tuple[str, str]]":
    """Imports a module. Returns the name and file of each of tailbell's that this loads, after those that it needs."""
    finished = []

    def note(frame: FrameType, happening: str, _: object) -> None:
        if happening == "return" and frame.f_code.co_name == "<module>" and _is_ours(frame.f_globals["__name__"]):
            finished.append((frame.f_globals["__name__"], frame.f_globals["__file__"]))

    sys.setprofile(note)
    importlib.import_module(module)
    sys.setprofile(None)
    return finished


def _forget(modules: "list[str]") -> None:
    """Makes the next import of each run it anew."""
    for name in modules:
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "tailbell"


@functools.lru_cache(maxsize=None)
def _compiled(module: "tuple[str, str]") -> "tuple[str, str, CodeType]":
    name, path = module
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True, optimize=2)
    return name, os.path.relpath(path, home.LIBRARY).replace(os.sep, "/"), code
