"""One request in the inbox: its lines, and what each answer key does to it. It knows nothing of the screen."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from ...core import offers
from ...core.offers import Answer, Offer, Part
from .. import showing
from . import styles

Line = list[Segment]

ANSWER_KEYS = frozenset("aAd123456789")
_ESCAPE = Style(reverse=True)  # so that it cannot be taken for the same letters as text
_OF_DIFF = {"+": Style(color="green"), "-": Style(color="red")}
# Every line of the agent's has one of these in front, so none can pass for a label, or a wrapped one for a new one.
_NEW_LINE, _WRAPPED = Segment("│ ", styles.FAINT), Segment("┆ ", styles.FAINT)
_UNCHANGED_LINE = Segment("│  ", styles.FAINT)


class RequestForm:
    def __init__(self, offer: Offer, link: str) -> None:
        """`link` is the person's own name for the host, or empty for this machine."""
        self.offer, self._link = offer, link
        self._picks: list[set[int]] = [set() for _ in offer.questions]
        self._question = 0  # the one that a digit is for
        self.shows_changes = False

    def toggles(self, key: str) -> bool:
        """Whether the key only ticks or unticks an option, which sends nothing."""
        return self._is_option(key) and self.offer.questions[self._question].takes_several

    def is_for_question(self, key: str) -> bool:
        """Whether the key chooses in the current question, or ends it."""
        return bool(self.offer.questions) and key != "d" and self.takes(key)

    def takes(self, key: str) -> bool:
        choices = self.offer.choices
        if key == "a" and self.offer.questions:
            return self.offer.questions[self._question].takes_several and bool(self._picks[self._question])
        return self._is_option(key) or {"a": offers.ALLOW, "A": offers.ALWAYS, "d": offers.DENY}.get(key) in choices

    def press(self, key: str) -> Answer | None:
        """Acts on a key that it `takes`. Returns the answer if that is now complete."""
        if key == "d":
            return self.offer.answer(offers.DENY, offers.INBOX)
        if self.offer.questions:
            return self._pick(key)
        if key == "a":
            return self.offer.answer(offers.ALLOW, offers.INBOX)
        if self.shows_changes:
            return self.offer.answer(offers.ALWAYS, offers.INBOX)
        self.shows_changes = True
        return None

    def hints(self) -> list[tuple[str, str]]:
        """The keys that answer just now, and what each does."""
        if self.offer.is_too_large:
            return [("d", "deny")]
        if self.offer.questions:
            question = self.offer.questions[self._question]
            digits = f"1-{len(question.options)}"
            which = f" question {self._question + 1}" if len(self.offer.questions) > 1 else ""
            if question.takes_several:
                picking = [(digits, f"tick{which}"), ("a", "done")]
            else:
                picking = [(digits, f"answer{which}" if which else "choose")]
            return [*picking, ("d", "deny"), *[("Esc", "reset")] * any(self._picks)]
        always = ("A", "again: allow and make these changes" if self.shows_changes else "from now on")
        return [
            ("a", "allow once" if self.shows_changes else "allow"),
            *[always] * bool(self.offer.changes),
            ("d", "deny"),
        ]

    def lines(self, width: int) -> tuple[list[Line], range]:
        """All of the request, and which of those lines are now to be read: the current question, or the changes."""
        offer, current = self.offer, range(0)
        host = f"{offer.host} ({self._link})" if self._link not in ("", offer.host) else offer.host
        lines = list(_wrap(f"{offer.tool} on {host}, in {offer.folder}", width, styles.STRONG))
        if offer.is_too_large:
            limit = f"This request has over {offers.MAX_CHARACTERS:,} characters: too large to show, or to allow here."
            lines += _wrap(limit, width, styles.BAD)
        for part in offer.parts:
            lines += _part(part, width)
        for index in range(len(offer.questions)):
            start = len(lines)
            lines += self._question_lines(index, width)
            current = range(start, len(lines)) if index == self._question else current
        if self.shows_changes:
            start = len(lines)
            lines += _wrap("From now on", width, styles.URGENT)
            for change in offer.changes:
                lines += [*_quote(change.text, width), *_wrap(f"  stored in: {change.label}", width, styles.STRONG)]
            current = range(start, len(lines))
        return lines, current

    def _is_option(self, key: str) -> bool:
        questions = self.offer.questions
        return bool(questions) and key.isdecimal() and 0 < int(key) <= len(questions[self._question].options)

    def _pick(self, key: str) -> Answer | None:
        if self.toggles(key):
            self._picks[self._question] ^= {int(key) - 1}
            return None
        if key != "a":
            self._picks[self._question] = {int(key) - 1}
        if self._question + 1 < len(self._picks):
            self._question += 1
            return None
        return self.offer.answer(offers.PICK, offers.INBOX, [list(each) for each in self._picks])

    def _question_lines(self, index: int, width: int) -> Iterator[Line]:
        question, count = self.offer.questions[index], len(self.offer.questions)
        heading = "Question" if count == 1 else f"Question {index + 1} of {count}"
        heading += ", any of" if question.takes_several else ""
        yield from _wrap(heading, width, styles.URGENT if count > 1 and index == self._question else styles.FAINT)
        yield from _quote(question.text, width, styles.STRONG)
        for note in question.notes:
            yield from _part(note, width)
        for number, option in enumerate(question.options):
            tick = "x" if number in self._picks[index] else " "
            yield from _wrap(f"{number + 1} [{tick}] {option.label}", width, styles.STRONG)
            yield from _quote(option.text, width) if option.text else ()


def _part(part: Part, width: int) -> Iterator[Line]:
    if part.form != offers.DIFF and "\n" not in part.text:
        label = [Segment(f"{showing.escaped(part.label)}: ", styles.FAINT)]
        lines = list(_wrap(part.text, width - label[0].cell_length))
        if len(lines) == 1 and Segment.get_line_length(label + lines[0]) <= width:
            yield label + lines[0]
            return
    yield from _wrap(f"{part.label}:", width, styles.FAINT)
    yield from _quote(part.text, width, is_diff=part.form == offers.DIFF)


def _quote(text: str, width: int, style: Style = styles.PLAIN, is_diff: bool = False) -> Iterator[Line]:
    for line in text.split("\n"):
        if is_diff and line.startswith(" "):  # that space is the diff's mark, not the file's
            yield from _wrap(line[1:], width, style, _UNCHANGED_LINE)
        else:
            yield from _wrap(line, width, _OF_DIFF.get(line[:1], style) if is_diff else style, _NEW_LINE)


def _wrap(text: str, width: int, style: Style = styles.PLAIN, gutter: Segment | None = None) -> Iterator[Line]:
    """Breaks one line wherever it is full, and drops nothing: not even a space."""
    line: Line = [gutter] if gutter else []
    used = Segment.get_line_length(line)
    for piece, is_escape in showing.pieces(text):
        for char in piece:
            cells = max(1, cell_len(char))
            if used + cells > width and line:
                yield list(Segment.simplify(line))
                line, used = [_WRAPPED], _WRAPPED.cell_length
            line.append(Segment(char, _ESCAPE if is_escape else style))
            used += cells
    yield list(Segment.simplify(line))
