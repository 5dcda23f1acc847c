"""Reads the fields of a payload, or of an agent's JSON file, whatever they turn out to hold."""

from ...common import bare_os, home
from ...core.records import from_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Payload: TypeAlias = dict[str, Any]


def json_file(path: str) -> "Payload":
    return from_json(bare_os.read(path)) or {}


def nested(parent: object, *keys: str) -> "Payload":
    """The object that the keys lead to. An empty one if they lead to none."""
    for key in keys:
        parent = parent.get(key) if isinstance(parent, dict) else None
    return parent if isinstance(parent, dict) else {}


def objects(parent: object, key: str) -> "list[Payload]":
    """The objects in a field that should be a list of them."""
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def first_question(parent: object) -> str:
    questions = objects(parent, "questions")
    return text(questions[0], "question") if questions else ""


def text(payload: object, key: str) -> str:
    """A payload's field, if it is there and is a string."""
    value = payload.get(key) if isinstance(payload, dict) else None
    return value if isinstance(value, str) else ""


def code(payload: object, key: str) -> str:
    """A field that should hold a name or a code."""
    return as_code(text(payload, key))


def as_code(value: str) -> str:
    """The value if it is a name or a code. Anything that might be prose is dropped."""
    return value if len(value) <= 80 and value.replace("-", "_").replace(".", "_").isidentifier() else ""


def call_digest(*parts: object) -> str:
    """An id for a tool call that has none, which gives away nothing of its input."""
    try:
        return home.digest(to_json(parts).encode())
    except OSError:
        return ""  # the key cannot be read just now. A call without an id pairs with any
