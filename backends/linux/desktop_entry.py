"""The desktop entry by which a desktop knows tailbell. Without one, KDE keeps its banners in no history."""

from platformdirs import user_data_path

from tailbell.common.files import Changes

from .. import ICON

NAME = "io.github.tailbell"
_TEXT = """\
[Desktop Entry]
Type=Application
Name=Tailbell
Comment=Banners for coding agents. Written by `tailbell install`.
Icon={}
Exec=true
NoDisplay=true
"""
_PATH = str(user_data_path("applications") / f"{NAME}.desktop")


def install(changes: Changes) -> None:
    changes.write(_PATH, _TEXT.format(str(ICON).replace("\\", "\\\\")), new_mode=0o644)


def uninstall(changes: Changes) -> None:
    changes.remove(_PATH)
