"""Edits ~/.tailbell/config."""

import os
import re

from ..core import settings
from ..core.errors import TailbellError
from . import files, home

_HEADING = """\
# tailbell's settings, format 1. Remove the # in front of one to change it.
# An environment variable of the same name wins. `tailbell config` shows what is in force.
"""
# In quotes of any kind that the settings know, or else up to a comment.
_VALUE = (
    r'[ \t]*"(\\"|[^"\r\n])*"'
    r"|[ \t]*'[^'\r\n]*'|[ \t]*\u201c[^\u201d\r\n]*\u201d|[ \t]*\u2018[^\u2019\r\n]*\u2019"
    r"|[^\r\n]*?(?=[ \t]+#|\r?$)"
)


def template() -> str:
    lines = (f"\n# {each.meaning}\n#{each.name}={each.default}\n" for each in settings.ALL.values())
    return _HEADING + "".join(lines)


def update(values: "dict[str, str]") -> None:
    """Sets values in place, and keeps all other lines and every comment. Raises TailbellError for a bad value."""
    text = files.read_text(home.CONFIG) or template()
    for name, value in values.items():
        is_plain = re.fullmatch(r"[\w@%+=:,./-]*", value)
        line = f"{name}={value}" if is_plain else '{}="{}"'.format(name, value.replace('"', '\\"'))
        if settings.Settings(line, {}).lookup(name)[0] != (value or settings.ALL[name].default):
            raise TailbellError(f"{name} cannot hold a line break, a tab or a last backslash")
        found = _assignments(name, text) or list(re.finditer(rf"(?m)^(?P<set>#{name}=({_VALUE}))", text))
        if found:
            text = text[: found[-1].start("set")] + line + text[found[-1].end("set") :]
        else:
            ending = "\r\n" if "\r\n" in text else "\n"
            text += ("" if text.endswith("\n") else ending) + line + ending
    _write(text)


def has(name: str) -> bool:
    return bool(_assignments(name, files.read_text(home.CONFIG) or ""))


def remove(name: str) -> bool:
    """Turns each line that sets it into a comment with its default, so no secret stays. Returns whether any did."""
    text = files.read_text(home.CONFIG) or ""
    found = _assignments(name, text)
    default = settings.ALL[name].default if name in settings.ALL else ""
    for each in reversed(found):
        text = f"{text[: each.start('line')]}#{name}={default}{text[each.end('set') :]}"
    if found:
        _write(text)
    return bool(found)


def _assignments(name: str, text: str) -> "list[re.Match[str]]":
    """The lines that set it. The group `set` is NAME=value, without any `export` before it or comment after it."""
    line = rf"(?P<line>(export[ \t]+)?(?P<set>{re.escape(name)}[ \t]*=({_VALUE})))"
    return list(re.finditer(rf"(?im)^\ufeff?[ \t]*{line}", text))


def _write(text: str) -> None:
    """Writes the file, and makes it private, since it may now hold secrets."""
    home.make_folder(home.ROOT)
    files.write_text(home.CONFIG, text)
    os.chmod(home.CONFIG, 0o600)
