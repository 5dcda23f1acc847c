"""The host side's TOML reader, against the standard library's."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailbell.host.registration import toml

VALID = [
    "",
    "a = 1\r\nb = true # it's \"so\"\r\n# and ''' here\r\nc = 'x # y'",
    'features = { hooks = false, deep = { list = [1, "two", { three = 0x3 }] } }',
    'a.b."c.d" = "\\u00e9\\t\\\\\\""\n\'e f\' . g = -1_000\n"" = \'C:\\dir\'',
    '# """\nkept = 1\n# """',
    'a = """\none \\\n   two ""quoted"""""\nb = \'\'\'\n[not.a.table]\n\'\'\'\'\nc = ""',
    "list = [\n  1, # one\n  [2, 3],\n  [],\n]\n[ t . 'u' ]\nv = {}\n[t]\nw = 2",
    "[[hooks]]\nevent = 'Stop'\n[hooks.more]\nx = 1\n[[hooks]]\n[[hooks.inner]]\ny = 2",
]
FAULTY = [
    "a = ",
    "a = yes",
    "= 1",
    "a = 1\na = 2",
    "[t]\n[t]",
    "a = 'open\nb = 1",
    'a = """open',
    'a = "\\q"',
    "a = [1 'x']",
    "a = 1 b = 2",
    "hooks = []\n[[hooks]]",
    "[hooks]\n[[hooks]]",
    "t = {a = 1}\nt.b = 2",
    "a = 1\n[a.b]",
    "[t",
]


@pytest.mark.parametrize("text", VALID)
def test_it_reads_what_tomllib_reads(text):
    assert toml.parse(text) == toml.parse("\ufeff" + text) == tomllib.loads(text)


@pytest.mark.parametrize("text", FAULTY)
def test_it_refuses_what_tomllib_refuses(text):
    with pytest.raises(tomllib.TOMLDecodeError):
        tomllib.loads(text)
    with pytest.raises(toml.TomlError, match=r"^line \d: "):
        toml.parse(text)


def test_fractions_and_dates_stay_text():
    assert toml.parse("a = 1.5e3\nb = 1979-05-27 07:32:00Z # c") == {"a": "1.5e3", "b": "1979-05-27 07:32:00Z"}


def test_endless_nesting_is_refused():
    with pytest.raises(toml.TomlError, match="nested"):
        toml.parse("a = " + "[" * 5000)


@settings(max_examples=300)
@given(st.sampled_from(VALID), st.integers(0, 90), st.integers(0, 3), st.text("\"'#[]{}=,.\\ \na", max_size=3))
def test_a_slip_is_refused_or_read_as_tomllib_reads_it(text, start, length, slip):
    text = text[:start] + slip + text[start + length :]
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        expected = None
    try:
        found = toml.parse(text)
    except toml.TomlError:
        found = None
    assert expected is None or json.dumps(found) == json.dumps(expected)
