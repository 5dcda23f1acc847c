"""Small typed records, and their JSON form.

The hook imports this module, where `json`, `dataclasses` or `typing` would each cost as much as
starting Python. So it calls json's C scanner and encoder directly.
"""

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


class _ScannerOptions:
    parse_float = parse_constant = float
    parse_int = int

    def __getattr__(self, name: str) -> None:
        """Gives None for every hook that a version of Python may ask for."""


_scan: "Callable[[str, int], tuple[object, int]]" = _json.make_scanner(_ScannerOptions())  # type: ignore[arg-type]
_encode = _json.make_encoder(None, vars, _json.encode_basestring_ascii, None, ":", ",", True, False, False)

_LARGEST_NUMBER = 1e15
_ONLY_TEXT = frozenset([str])


def to_json(value: object) -> str:
    """One line of ASCII with sorted keys, so that equal values give equal text."""
    return "".join(_encode(value, 0))


def from_json(data: "bytes | bytearray") -> "dict[str, Any] | None":
    """The JSON object that `data` starts with, or None."""
    try:
        value, _ = _scan(data.decode("utf-8", "replace").lstrip("\ufeff\0 \t\r\n"), 0)
    # SystemError: the scanner's way to report bad JSON while `json` is not imported.
    except (ValueError, StopIteration, RecursionError, SystemError):
        return None
    return value if isinstance(value, dict) else None


def from_json_lines(lines: "list[bytes]") -> "list[dict[str, Any]]":
    """The objects among the lines. Parsed as one document where they all are, since they then share their keys."""
    values = (from_json(b'{"":[%s]}' % b",".join(lines)) or {}).get("", ())
    if len(values) == len(lines) and set(map(type, values)) == {dict}:
        return list(values)
    return list(filter(None, map(from_json, lines)))


@dataclass_transform(kw_only_default=True)
class Record:
    """Fields are class attributes with defaults. An instance stores only those that it was given."""

    _allowed: "ClassVar[frozenset[tuple[str, type]]]" = frozenset()
    _texts: "ClassVar[frozenset[str]]" = frozenset()
    _item_types: "ClassVar[dict[str, type[Record]]]" = {}  # for each field that is a list, the record that it holds

    def __init_subclass__(cls) -> None:
        types = [(name, type(getattr(cls, name))) for name in cls.__annotations__]
        cls._allowed = cls._allowed.union(types, [(name, int) for name, type_ in types if type_ is float])
        cls._texts = frozenset([name for name, type_ in cls._allowed if type_ is str])

    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__dict__ == other.__dict__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.__dict__})"

    def but(self, **changes: object) -> "Self":
        """A copy with some fields changed. Raises TypeError for a field that it lacks, or a value of another type."""
        for name, value in changes.items():
            if (name, type(value)) not in self._allowed:
                raise TypeError(f"{type(self).__name__}.{name} cannot be {type(value).__name__}")
        changed = self.__new__(type(self))
        changed.__dict__ = {**self.__dict__, **changes}
        return changed

    @classmethod
    def read(cls, raw: "dict[str, Any]") -> "Self":
        """Builds a record from untrusted JSON. Unknown, ill-typed and absurd fields are dropped."""
        fields, texts = raw.copy(), cls._texts
        for name, value in raw.items():
            if type(value) is str and name in texts:  # the usual case first
                continue
            if (name, type(value)) not in cls._allowed:
                del fields[name]
            elif type(value) is dict:
                if not _ONLY_TEXT.issuperset(map(type, value.values())):
                    fields[name] = {key: text for key, text in value.items() if type(text) is str}
            elif type(value) is list:
                fields[name] = [cls._item_types[name].read(item) for item in value if type(item) is dict]
            elif not -_LARGEST_NUMBER < value < _LARGEST_NUMBER:
                del fields[name]
        record = cls.__new__(cls)
        record.__dict__ = fields
        return record
