"""The hook's modules, compiled into one file.

Finding and opening some twenty files is half of what the hook adds to Python's start, and on NFS
each is a request to the server. Without the file, as in the plugin, they are imported as usual.
"""

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
else:
    from _frozen_importlib import ModuleSpec  # importlib itself imports more

SUFFIX = ".bundle"
_FOLDER = __file__[: -len("bundle.py")]
_FILE = f"{_FOLDER}{sys.implementation.cache_tag}{SUFFIX}"


class _Importer:
    def __init__(self, modules: "dict[str, tuple[str, bytes]]") -> None:
        self._modules = modules  # each with its file, and its code still marshalled

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name not in self._modules:
            return None
        file = _FOLDER + self._modules[name][0]
        spec = ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]
        if file.endswith("__init__.py"):
            spec.submodule_search_locations = [file[: -len("/__init__.py")]]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        file, marshalled = self._modules[module.__name__]
        code: "CodeType" = marshal.loads(marshalled)
        module.__file__ = _FOLDER + file
        exec(code, vars(module))


def use() -> None:
    try:
        with open(_FILE, "rb", buffering=0) as file:
            sys.meta_path.insert(0, _Importer(marshal.loads(file.read())))
    except (OSError, EOFError, ValueError):
        return


def make() -> None:
    """To be run by the interpreter that hooks use, from the folder that they import from."""
    from .host import agents, home, hook, watcher  # noqa: F401 (for what they import)

    for name in (*agents.NAMES, "generic"):
        agents.load(name)
    modules = {}
    for name, module in list(sys.modules.items()):
        if name.startswith(("tailbell.core", "tailbell.host")) and module.__file__:
            with open(module.__file__, "rb") as source:
                code = compile(source.read(), module.__file__, "exec", dont_inherit=True, optimize=2)
            modules[name] = (module.__file__[len(_FOLDER) :], marshal.dumps(code))
    home.replace(_FILE, marshal.dumps(modules))
