"""A notice's fields as ntfy tags, so that a listener can put the notice together again."""

import urllib.parse
from typing import Any

from ...core import events
from ...core.notices import Notice
from ...core.records import from_json, to_json
from ...core.wording import plain

_FORMAT = "tailbell1"
_TEXTS = ("id", "kind", "agent", "label", "session", "host", "project", "reason", "text")
_VALUES = ("seconds", "running", "guess", "silent")
_MAX_NAME_BYTES = 100
_MAX_BYTES = 500  # of all tags, which the app shows under the message


def encode(notice: Notice) -> "list[str]":
    """Returns the tags for a redacted notice. Its `text` comes last, and gets what room is left."""
    notice = notice.but(seconds=round(notice.seconds))
    values = (name for name in _VALUES if getattr(notice, name) != getattr(Notice, name))
    tags = [_FORMAT, *(f"{name}={to_json(getattr(notice, name))}" for name in values)]
    for name in _TEXTS:
        # ntfy splits tags at commas.
        text = plain(getattr(notice, name)).replace("%", "%25").replace(",", "%2C")
        room = _MAX_BYTES - len(f"{','.join(tags)},{name}=".encode())
        text = text.encode()[: max(0, room if name == "text" else min(room, _MAX_NAME_BYTES))].decode("utf-8", "ignore")
        if text:
            tags.append(f"{name}={text}")
    return tags


def decode(message: "dict[str, Any]") -> "Notice | None":
    """Returns a message's notice, if it has one. Whoever knows the topic can write there, so nothing is trusted."""
    tags = message.get("tags")
    if not isinstance(tags, list) or _FORMAT not in tags:
        return None
    fields = {"time": message.get("time")}
    for name, _, text in (str(tag).partition("=") for tag in tags):
        if name in _TEXTS:
            fields[name] = plain(urllib.parse.unquote(text))
        elif name in _VALUES:
            fields[name] = (from_json(b'{"value":%s}' % text.encode("ascii", "replace")) or {}).get("value")
    notice = Notice.read(fields)
    return notice if notice.id and notice.kind in events.KINDS else None
