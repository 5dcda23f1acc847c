"""Windows: a value under the registry's Run key."""

import subprocess
import sys
from pathlib import Path

from ...common.files import Changes
from .keeper import Kept
from .manager import command

assert sys.platform == "win32"
import winreg  # noqa: E402

_KEY, _VALUE = r"Software\Microsoft\Windows\CurrentVersion\Run", "tailbell"


class RunKey(Kept):
    python = str(Path(sys.executable).with_name("pythonw.exe"))  # opens no console

    def place(self) -> str:
        return rf"HKCU\{_KEY}"

    def definition(self) -> str:
        return subprocess.list2cmdline(command("keep", self.python))

    def quote(self, word: str) -> str:
        return word

    def stored(self) -> str | None:
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _KEY) as key:
                return str(winreg.QueryValueEx(key, _VALUE)[0])
        except FileNotFoundError:
            return None

    def store(self, changes: Changes) -> bool:
        differs = self.stored() != self.definition()
        if differs and not changes.dry_run:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _KEY) as key:
                winreg.SetValueEx(key, _VALUE, 0, winreg.REG_SZ, self.definition())
        return differs

    def remove(self, changes: Changes) -> None:
        if not changes.dry_run:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _KEY) as key:
                winreg.DeleteValue(key, _VALUE)
