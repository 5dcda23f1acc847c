"""Adds to and removes from JSON as text, so that all else keeps its bytes: layout, order, comments."""

import json
import re
from typing import Any, NamedTuple, Sequence, Union

Path = Sequence[Union[str, int]]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN_TOKENS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    key: Union[str, int]
    start: int  # of the key, if there is one
    value: int
    end: int


class JsonText:
    """A JSON document that can be edited. Raises json.JSONDecodeError, with the place, if it does not parse."""

    def __init__(self, text: str, comments: bool = False) -> None:
        self._comments = comments
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._bare, re.MULTILINE)
        self._indent = indented.group(1) if indented else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def source(self, path: Path) -> str:
        span = self._find(path)
        return self.text[span.value : span.end]

    def overwrite(self, path: Path, source: str) -> None:
        span = self._find(path)
        self._splice(span.value, span.end, source)

    def replace(self, path: Path, value: object) -> None:
        span = self._find(path)
        source = json.dumps(value, indent=self._indent).replace("\n", self._newline + self._margin(span.start))
        self._splice(span.value, span.end, source)

    def append(self, path: Path, value: object, key: "str | None" = None) -> None:
        """Adds a last item to the list at `path`, or with `key` a last member to the object there."""
        parent = self._find(path)
        children = self._children(parent)
        item = (json.dumps(key) + ": " if key else "") + json.dumps(value, indent=self._indent)
        outer = self._margin(parent.start)
        on_own_lines = children and "\n" in self._bare[parent.value : children[0].start]
        margin = self._margin(children[0].start) if on_own_lines else outer + self._indent
        lines = "".join(self._newline + margin + line for line in item.split("\n"))
        if children:
            self._splice(children[-1].end, children[-1].end, "," + lines)
        else:
            inside = self.text[parent.value + 1 : parent.end - 1]
            self._splice(parent.value + 1, parent.value + 1, lines + ("" if "\n" in inside else self._newline + outer))

    def remove(self, path: Path) -> None:
        siblings = self._children(self._find(path[:-1]))
        span = self._find(path)
        index, start, text = siblings.index(span), len(self.text[: span.start].rstrip()), self.text
        if "//" in text[text.rfind("\n", 0, start) + 1 : start] and self._bare[start - 1] == " ":
            start = span.start  # the line break ends a comment
        if index:
            comma = self._bare.index(",", siblings[index - 1].end)
            self._load(text[:comma] + text[comma + 1 : start] + text[span.end :])
        elif len(siblings) > 1:
            comma = self._bare.index(",", span.end)
            self._load(text[:start] + text[span.end : comma] + text[comma + 1 :])
        else:
            self._splice(start, span.end, "")

    def _splice(self, start: int, end: int, new: str) -> None:
        self._load(self.text[:start] + new + self.text[end:])

    def _load(self, text: str) -> None:
        # `_bare` is what the parser sees: as long as the text, with blanks for a BOM and comments.
        bare = re.sub("^\ufeff", " ", text)
        if self._comments:
            bare = _STRING_OR_COMMENT.sub(_blank_comment, bare)
        self.value: Any = json.loads(bare)
        self.text, self._bare = text, bare

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, path: Path) -> _Span:
        start = self._skip(0)
        span = _Span("", start, start, len(self._bare.rstrip()))
        for key in path:
            span = [child for child in self._children(span) if child.key == key][-1]  # the last one counts
        return span

    def _children(self, parent: _Span) -> "list[_Span]":
        children: "list[_Span]" = []
        start = self._skip(parent.value + 1)
        while start < parent.end - 1:
            key, value = len(children), start
            if self._bare[parent.value] == "{":
                key, after_key = _DECODER.raw_decode(self._bare, start)
                value = self._skip(after_key)
            children.append(_Span(key, start, value, _DECODER.raw_decode(self._bare, value)[1]))
            start = self._skip(children[-1].end)
        return children

    def _skip(self, position: int) -> int:
        match = _BETWEEN_TOKENS.match(self._bare, position)
        return match.end() if match else position


def _blank_comment(match: "re.Match[str]") -> str:
    token = match.group()
    return token if token.startswith('"') else re.sub(r"[^\r\n]", " ", token)
