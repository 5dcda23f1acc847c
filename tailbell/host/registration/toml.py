"""Reads TOML, which Python has no library for before 3.11. On the hook's path.

Tables, arrays, strings, booleans and whole numbers come as `tomllib` gives them. Other numbers, dates and
times stay the text that they were written as.
"""

from ...common import bare_os
from ...core.errors import TailbellError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Table: TypeAlias = dict[str, Any]

_KEY_CHARACTERS = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-")
_WORD_CHARACTERS = _KEY_CHARACTERS | frozenset("+.: ")  # a date and its time may have a space between them
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "e": "\x1b", '"': '"', "\\": "\\"}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
_MAX_DEPTH = 100


class TomlError(TailbellError):
    """Text that is not TOML. Names the line, and nothing of what it holds: agents keep their keys in these files."""


class Statement:
    """A header or a pair, with the numbers of its lines from 0, and the table that it begins or belongs to."""

    def __init__(self, lines: range, table: "Table", key: "str | None") -> None:
        self.lines, self.table = lines, table
        self.key = key  # none for a header, and empty if it is dotted


def parse(text: str) -> "Table":
    return _Parser(text).document()


def statements(text: str) -> "list[Statement]":
    """Each header and each pair of key and value, in order."""
    found: "list[Statement]" = []
    _Parser(text).document(found)
    return found


def load(path: str) -> "Table":
    """What a file holds. Nothing if it is missing or faulty, since its agent then takes nothing from it either."""
    try:
        return parse(bare_os.read(path).decode("utf-8", "replace"))
    except TomlError:
        return {}


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text.lstrip("\ufeff").replace("\r\n", "\n"), 0
        self._closed: "set[int]" = set()  # the ids of inline tables and arrays, to which nothing may be added
        self._headed: "set[int]" = set()  # and of the tables that have had their header

    def document(self, found: "list[Statement] | None" = None) -> "Table":
        root: "Table" = {}
        table, line, counted = root, 0, 0
        while self._skip(lines=True):
            start, key = self._at, None
            if self._take("[["):
                table = self._next_in_array(root)
            elif self._take("["):
                table = self._table(root)
            else:
                key = self._pair(table, 0)
            if self._skip() not in ("\n", ""):
                raise self._error("expected the end of the line")
            if found is not None:
                first = line + self._text.count("\n", counted, start)
                line, counted = first + self._text.count("\n", start, self._at), self._at
                found.append(Statement(range(first, line + 1), table, key))
        return root

    def _table(self, root: "Table") -> "Table":
        parent, key = self._key(root, "]")
        table = parent.setdefault(key, {})
        if not isinstance(table, dict) or id(table) in self._closed or id(table) in self._headed:
            raise self._error("this table is defined twice")
        self._headed.add(id(table))
        return table

    def _next_in_array(self, root: "Table") -> "Table":
        parent, key = self._key(root, "]]")
        tables = parent.setdefault(key, [])
        if not isinstance(tables, list) or id(tables) in self._closed:
            raise self._error("this array is already defined in another way")
        table: "Table" = {}
        tables.append(table)
        return table

    def _pair(self, table: "Table", depth: int) -> str:
        parent, key = self._key(table, "=")
        if key in parent:
            raise self._error("this key is defined twice")
        parent[key] = self._value(depth)
        return key if parent is table else ""

    def _key(self, table: "Table", end: str) -> "tuple[Table, str]":
        """Reads a dotted key up to `end`. Returns the table that its last part belongs in, and that part."""
        while True:
            is_quoted = self._skip() in ('"', "'")
            key = self._string() if is_quoted else self._run_of(_KEY_CHARACTERS)
            if not (key or is_quoted):
                raise self._error("expected a key")
            if self._take(end):
                return table, key
            if not self._take("."):
                raise self._error(f"expected {end}")
            inner = table.setdefault(key, {})
            if id(inner) in self._closed or not isinstance(inner, (dict, list)):
                raise self._error("this key is defined twice")
            table = inner[-1] if isinstance(inner, list) else inner

    def _value(self, depth: int) -> object:
        if depth > _MAX_DEPTH:
            raise self._error(f"values are nested more than {_MAX_DEPTH} deep")
        if self._skip() in ('"', "'"):
            return self._string()
        if self._take("["):
            items: "list[object]" = []
            self._closed.add(id(items))
            while self._has_another_item("]", is_first=not items):
                items.append(self._value(depth + 1))
            return items
        if self._take("{"):
            table: "Table" = {}
            self._closed.add(id(table))
            while self._has_another_item("}", is_first=not table):
                self._pair(table, depth + 1)
            return table
        return self._word()

    def _has_another_item(self, end: str, is_first: bool) -> bool:
        self._skip(lines=True)
        is_separated = is_first or self._take(",")
        self._skip(lines=True)
        if self._take(end):
            return False
        if not is_separated:
            raise self._error(f"expected a comma or {end}")
        return True

    def _word(self) -> object:
        word = self._run_of(_WORD_CHARACTERS).rstrip()
        if word in ("true", "false"):
            return word == "true"
        unsigned = word.lstrip("+-")
        if not (unsigned[:1].isdigit() or unsigned in ("inf", "nan")):
            raise self._error("expected a value")
        try:
            return int(word, 0)
        except ValueError:
            return word

    def _string(self) -> str:
        text, quote = self._text, self._text[self._at]
        is_long = text.startswith(quote * 3, self._at)
        end = quote * 3 if is_long else quote
        self._at += len(end)
        if is_long and text.startswith("\n", self._at):
            self._at += 1
        parts = []
        # A long string's last characters may be quotes too.
        while not text.startswith(end, self._at) or (is_long and text.startswith(quote * 4, self._at)):
            character = text[self._at : self._at + 1]
            if not character or (character == "\n" and not is_long):
                raise self._error("a string is not closed")
            self._at += 1
            parts.append(self._escape(is_long) if character == "\\" and quote == '"' else character)
        self._at += len(end)
        return "".join(parts)

    def _escape(self, in_long_string: bool) -> str:
        if in_long_string and "\n" in self._run_of(frozenset(" \t\n")):
            return ""
        letter = self._text[self._at : self._at + 1]
        start = self._at + 1
        self._at = start + _HEX_DIGITS.get(letter, 0)
        try:
            return _ESCAPES.get(letter) or chr(int(self._text[start : self._at], 16))
        except (ValueError, OverflowError):
            raise self._error("a string has an unknown escape") from None

    def _skip(self, lines: bool = False) -> str:
        """Moves past blanks and comments, with `lines` past line breaks too. Returns the character there."""
        while True:
            character = self._text[self._at : self._at + 1]
            if character == "#":
                end = self._text.find("\n", self._at)
                self._at = len(self._text) if end < 0 else end
            elif character in (" ", "\t") or (lines and character == "\n"):
                self._at += 1
            else:
                return character

    def _take(self, token: str) -> bool:
        self._skip()
        is_next = self._text.startswith(token, self._at)
        if is_next:
            self._at += len(token)
        return is_next

    def _run_of(self, characters: "frozenset[str]") -> str:
        start = self._at
        while self._text[self._at : self._at + 1] in characters:
            self._at += 1
        return self._text[start : self._at]

    def _error(self, problem: str) -> TomlError:
        line = self._text.count("\n", 0, self._at) + 1
        return TomlError(f"line {line}: {problem}")
