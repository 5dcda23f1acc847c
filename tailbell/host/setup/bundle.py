"""All that one agent's hook imports, compiled into one file, which hook.sh runs first.

Finding, opening and importing some fifteen modules is half of what the hook adds to Python's start, and
on NFS each is a request to the server. Without the file, as in the plugin, they are imported as usual.
"""

import importlib
import marshal
import os
import sys
from types import CodeType

from .. import agents, home, system

FOLDER = home.LIBRARY + "/bundles"

# Each after those that it imports. One that is missing or out of order only costs time, and a test says so.
_MODULES = (
    "tailbell",
    "tailbell.core",
    "tailbell.core.errors",
    "tailbell.core.records",
    "tailbell.core.events",
    "tailbell.core.settings",
    "tailbell.host",
    "tailbell.host.system",
    "tailbell.host.home",
    "tailbell.host.place",
    "tailbell.host.agents",
    "tailbell.host.faults",
    "tailbell.host.journal",
    "tailbell.host.publisher",
    "tailbell.host.watcher",
    "tailbell.host.hook",
)
# Paths start at sys.path[0], since another node may mount the home elsewhere.
_LOADER = """
import sys
for name, file, code in modules:
    if name not in sys.modules:
        module = sys.modules[name] = type(sys)(name)
        parent, _, child = name.rpartition(".")
        module.__file__, module.__package__ = f"{sys.path[0]}/{file}", parent
        if file.endswith("/__init__.py"):
            module.__path__, module.__package__ = [module.__file__.rpartition("/")[0]], name
        exec(code, vars(module))
        if parent:
            setattr(sys.modules[parent], child, module)
"""


def make() -> None:
    """To be run by the interpreter that hooks use, from the library."""
    if sys.version_info.releaselevel != "final":
        return  # it has the tag of the release, and other bytecode
    loader, common = compile(_LOADER, "<bundle>", "exec"), list(map(_compiled, _MODULES))
    for name in (*agents.NAMES, "generic"):
        bundle = (loader, {"modules": [*common, _compiled(f"{agents.__name__}.{name}")]})  # the arguments of `exec`
        path = f"{FOLDER}/{name}.{sys.implementation.cache_tag}"
        if _stored(path) != bundle:
            home.replace(path, marshal.dumps(bundle))


def _stored(path: str) -> object:
    try:
        return marshal.loads(system.read(path))
    except (EOFError, ValueError, TypeError):
        return None


def _compiled(name: str) -> "tuple[str, str, CodeType]":
    path = str(importlib.import_module(name).__file__)
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True, optimize=2)
    return name, os.path.relpath(path, home.LIBRARY).replace(os.sep, "/"), code
