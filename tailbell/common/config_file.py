"""Writing ~/.tailbell/config."""

import os
import re

from ..core import settings
from . import files, home

_HEADING = """\
# tailbell's settings, format 1. Remove the # in front of one to change it.
# An environment variable of the same name wins. `tailbell config` shows what is in force.
"""


def template() -> str:
    lines = (f"\n# {each.meaning}\n#{each.name}={each.default}\n" for each in settings.ALL.values())
    return _HEADING + "".join(lines)


def update(values: "dict[str, str]") -> None:
    """Sets values in place, and keeps all other lines. The file may now hold secrets, so it is made private."""
    text = files.read_text(home.CONFIG) or template()
    for name, value in values.items():
        plain = re.fullmatch(r"[\w@%+=:,./-]*", value)
        line = f"{name}={value}" if plain else '{}="{}"'.format(name, value.replace('"', '\\"'))
        found = list(re.finditer(rf"(?im)^\ufeff?[ \t]*(export[ \t]+)?{name}[ \t]*=[^\r\n]*", text))
        found = found or list(re.finditer(rf"(?m)^#{name}=[^\r\n]*", text))
        if found:
            text = text[: found[-1].start()] + line + text[found[-1].end() :]
        else:
            text += ("" if text.endswith("\n") else "\n") + line + "\n"
    home.make_folder(home.ROOT)
    files.write_text(home.CONFIG, text)
    os.chmod(home.CONFIG, 0o600)
