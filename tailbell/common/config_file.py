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


def template() -> str:
    lines = (f"\n# {each.meaning}\n{_commented_out(each.name)}\n" for each in settings.ALL.values())
    return _HEADING + "".join(lines)


def update(values: "dict[str, str]") -> None:
    """Sets values in place, and keeps all other lines and every comment. Raises TailbellError for a bad value."""
    text = files.read_text(home.CONFIG) or template()
    for name, value in values.items():
        is_plain = re.fullmatch(r"[\w@%+=:,./-]*", value)
        line = f"{name}={value}" if is_plain else '{}="{}"'.format(name, value.replace('"', '\\"'))
        if settings.Settings(line, {}).lookup(name)[0] != (value or settings.ALL[name].default):
            raise TailbellError(f"{name} cannot hold a line break, a tab or a last backslash")
        text = _with_assignment(text, name, line)
    _write(text)


def has(name: str) -> bool:
    return any(_sets(line, name) for line in (files.read_text(home.CONFIG) or "").splitlines())


def remove(name: str) -> bool:
    """Turns each line that sets it into a comment with its default, so no secret stays. Returns whether any did."""
    before = files.read_text(home.CONFIG) or ""
    lines = before.splitlines(keepends=True)
    after = "".join(_rewritten(line, _commented_out(name)) if _sets(line, name) else line for line in lines)
    if after != before:
        _write(after)
    return after != before


def _with_assignment(text: str, name: str, assignment: str) -> str:
    """Puts it in place of the line that is in force, or else of the template's own line, or else at the end."""
    lines = text.splitlines(keepends=True)
    found = [index for index, line in enumerate(lines) if _sets(line, name)]
    found = found or [index for index, line in enumerate(lines) if line.rstrip() == _commented_out(name)]
    if not found:
        ending = "\r\n" if "\r\n" in text else "\n"
        return text + ("" if text.endswith("\n") else ending) + assignment + ending
    export = re.match(r"(?i)export\s+", _bare(lines[found[-1]]))
    lines[found[-1]] = _rewritten(lines[found[-1]], (export.group() if export else "") + assignment)
    return "".join(lines)


def _commented_out(name: str) -> str:
    return f"#{name}={settings.ALL[name].default if name in settings.ALL else ''}"


def _sets(line: str, name: str) -> bool:
    parsed = settings.parse_line(line)
    return parsed is not None and parsed[0] == name


def _rewritten(line: str, statement: str) -> str:
    """The line with another statement, and the same indent, comment and ending."""
    parsed = settings.parse_line(line)
    return line.replace(_bare(line), statement + (parsed[2] if parsed else ""), 1)


def _bare(line: str) -> str:
    return line.lstrip("\ufeff").strip()


def _write(text: str) -> None:
    """Writes the file, and makes it private, since it may now hold secrets."""
    home.make_folder(home.ROOT)
    files.write_text(home.CONFIG, text)
    os.chmod(home.CONFIG, 0o600)
