"""Makes a Python take its system for PRETEND, and gives it stand-ins for that system's native modules."""

import os
import platform
import sys
from importlib.machinery import ModuleSpec

_NATIVE = (
    "rubicon",
    "plyer",
    "desktop_notifier.backends.macos",
    "desktop_notifier.backends.winrt",
)


class _Finder:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self, is_package=True) if name.startswith(_NATIVE) else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        import native

        vars(module).update((name, getattr(native, name)) for name in native.__all__)


platform.system = lambda: os.environ["PRETEND"]
platform.version = lambda: "10.0.22631"
sys.meta_path.insert(0, _Finder())
