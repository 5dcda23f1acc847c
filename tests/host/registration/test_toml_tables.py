"""A TOML file that the user edits while tailbell's tables are in it."""

import tomllib

import pytest

from tailbell.common.files import Changes
from tailbell.core.errors import TailbellError
from tailbell.host.registration.hook_commands import posix_command
from tailbell.host.registration.toml_tables import TomlTables

TABLES = [{"event": event, "command": posix_command("kimi"), "timeout": 5} for event in ("Stop", "Error")]
EDITS = {
    "a key at the end": (lambda text: text + 'model = """\nmine"""\n', 'a = 1\nmodel = """\nmine"""\n'),
    "a key after a gap": (lambda text: text + "\n# why\nb.c = 2", "a = 1\n\n# why\nb.c = 2"),
    "a table at the end": (lambda text: text + "[t]\nb = 2\n", "a = 1\n[t]\nb = 2\n"),
    "a comment inside": (lambda text: text.replace("timeout = 5", "# slow\ntimeout = 9", 1), "a = 1\n# slow\n"),
    "blank lines inside": (lambda text: text.replace("]]\n", "]]\n\n"), "a = 1\n"),
}


class Config:
    def __init__(self, folder, original):
        self.file, self._memo = folder / "config.toml", {}
        self.file.write_bytes(original.encode())
        self._tables = TomlTables(str(self.file), TABLES)
        self.install()

    def install(self):
        self._tables.add(Changes(), self._memo)

    def uninstall(self):
        self._tables.remove(Changes(), self._memo)
        return self.file.read_bytes().decode()

    def edit(self, change):
        self.file.write_text(change(self.file.read_text()))


@pytest.mark.parametrize("original", ["", "\n", "\ufeff", "\ufeff\r\n", "a = 1", "a = 1\r\nb = 2\n\n", "# \u2028\f"])
def test_every_byte_comes_back(tmp_path, original):
    assert Config(tmp_path, original).uninstall() == original


@pytest.mark.parametrize("installs_again", [False, True])
@pytest.mark.parametrize(("edit", "expected"), EDITS.values(), ids=EDITS)
def test_what_the_user_has_added_stays(tmp_path, edit, expected, installs_again):
    config = Config(tmp_path, "a = 1\n")
    config.edit(edit)
    if installs_again:
        config.install()
        assert tomllib.loads(config.file.read_text()) == tomllib.loads(expected) | {"hooks": TABLES}
    assert config.uninstall() == expected


@pytest.mark.parametrize(
    "edit", [lambda text: text + "a = 2\n", lambda text: text.replace("timeout = 5", "b = 2\ntimeout = 5", 1)]
)
def test_a_key_that_has_no_safe_place_to_go_is_named(tmp_path, edit):
    config = Config(tmp_path, "a = 1\n")
    config.edit(edit)
    before = config.file.read_text()
    for step in (config.install, config.uninstall):
        with pytest.raises(TailbellError, match=r"line \d+: move this out"):
            step()
    assert config.file.read_text() == before
