"""Linux without a systemd session: an XDG autostart entry."""

import re

from .. import systems
from .keeper import Kept
from .manager import command, config_home, variables

_TEXT = """\
[Desktop Entry]
Type=Application
Name=tailbell
Comment=Banners for coding agents. Written by `tailbell install`.
Exec={}
Terminal=false
"""


class Autostart(Kept):
    def __init__(self) -> None:
        self.path = config_home() / "autostart/tailbell.desktop"

    def is_available(self) -> bool:
        return systems.has_display()

    def definition(self) -> str:
        assignments = (f"{name}={value}" for name, value in variables().items())
        return _TEXT.format(" ".join(["env", *map(self.quote, [*assignments, *command("keep")])]))

    def quote(self, word: str) -> str:
        """Quotes a word once as an argument, and once more as a string of the file."""
        return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\").replace("%", "%%") + '"'

    def is_enabled(self) -> bool:
        return not re.search(r"^(Hidden=true|X-GNOME-Autostart-enabled=false)", self.stored() or "", re.MULTILINE)
