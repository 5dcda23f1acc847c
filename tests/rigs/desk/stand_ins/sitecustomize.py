"""Makes a Python take its system for PRETEND, and gives it stand-ins for that system's native modules."""

import importlib
import ntpath  # noqa: F401  # it would take the pretended version below for a real one
import os
import platform
import runpy
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

_STAND_INS = {"rubicon": "cocoa", "winrt": "windows", "plyer": "windows"}


class _Finder:
    def find_spec(self, name, path, target=None):
        if name == "desktop_notifier.backends.winrt":  # only now, or the standard library would find a registry
            sys.modules["winreg"] = importlib.import_module("windows")
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in _STAND_INS else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        stand_in = importlib.import_module(_STAND_INS[module.__name__.partition(".")[0]])
        vars(module).update((name, value) for name, value in vars(stand_in).items() if not name.startswith("_"))


platform.system = lambda: os.environ["PRETEND"]
platform.version = lambda: "10.0.22631"
platform.mac_ver = lambda: ("15.0", ("", "", ""), "arm64")
if os.environ["PRETEND"] == "Windows":
    sys.getwindowsversion = lambda: SimpleNamespace(build=22631)
if "PRETEND_NO_LOOP_POLICY" in os.environ:  # as from Python 3.16
    import asyncio

    asyncio.new_event_loop().close()  # an older asyncio needs the policy once itself
    vars(asyncio).pop("DefaultEventLoopPolicy", None)
sys.meta_path.insert(0, _Finder())
if "THEN_SITECUSTOMIZE" in os.environ:
    runpy.run_path(os.environ["THEN_SITECUSTOMIZE"] + "/sitecustomize.py")
