"""A prompt as a waiting hook sees it: all that it asks, and how to tell the agent an answer."""

import json

from ...core import offers
from ...core.offers import Answer, Offer, Part, Question
from .fields import objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from ...core.offers import Form
    from .fields import Payload

MAX_OPTIONS = 9  # one key each


class Dialog:
    """A prompt that a waiting hook can answer.

    Each agent that takes answers has a subclass, which is made from the prompt's payload.
    """

    def __init__(self, payload: "Payload") -> None:
        self._payload = payload

    def offer(self) -> "Offer | None":
        """All that it asks, or None if it has a shape that cannot be shown or answered."""
        raise NotImplementedError

    def decision(self, answer: Answer, labels: "list[list[str]]") -> "Payload":
        """What the hook prints. `labels` are those of the options picked, for each question."""
        raise NotImplementedError


def refusal(answer: Answer) -> str:
    """What the agent is told with a denial."""
    return f"The user denied this from their {'phone' if answer.source == offers.PHONE else 'desktop'}."


def parts_of(fields: "Payload", forms: "Mapping[str, Form] | None" = None, but: "tuple[str, ...]" = ()) -> "list[Part]":
    """A part for every field, known or not, except those that the caller shows in another way."""
    return [
        Part(label=name, text=_as_text(value), form=(forms or {}).get(name, offers.TEXT))
        for name, value in fields.items()
        if name not in but
    ]


def parts_of_edit(fields: "Payload", old_name: str, new_name: str) -> "list[Part]":
    """The same, with the old and the new text as one diff that has every line of both."""
    old, new = fields.get(old_name), fields.get(new_name)
    if not (isinstance(old, str) and isinstance(new, str)):
        return parts_of(fields)
    is_too_large = len(old) + len(new) > 2 * offers.MAX_CHARACTERS  # to be shown, so no time is spent on it
    lines = ["-" + old, "+" + new] if is_too_large else _compare(old.split("\n"), new.split("\n"))
    return [*parts_of(fields, but=(old_name, new_name)), Part(label="edit", text="\n".join(lines), form=offers.DIFF)]


def questions_of(fields: "Payload", several: str) -> "list[Question]":
    """The questions in a tool's input.

    Empty unless every question can be answered by picking. `several` names the flag for multiple choice.
    """
    questions = [
        Question(
            text=text(each, "question"),
            notes=parts_of(each, {"header": offers.REMARK}, but=("question", "options", several)),
            options=list(map(_option, objects(each, "options"))),
            takes_several=each.get(several) is True,
        )
        for each in objects(fields, "questions")
    ]
    is_whole = questions and len(questions) == len(fields["questions"])
    return questions if is_whole and all(map(_can_be_picked_from, questions)) else []


def _option(fields: "Payload") -> Part:
    others = [f"{part.label}: {part.text}" for part in parts_of(fields, but=("label", "description"))]
    return Part(label=text(fields, "label"), text="\n".join(filter(None, [text(fields, "description"), *others])))


def _can_be_picked_from(question: Question) -> bool:
    """Agents take an option by its label, so each needs one of its own."""
    labels = {option.label for option in question.options} - {""}
    return bool(question.text) and 0 < len(labels) == len(question.options) <= MAX_OPTIONS


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, indent=2)


def _compare(old: "list[str]", new: "list[str]") -> "Iterator[str]":
    import difflib

    for change, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        yield from ((" " if change == "equal" else "-") + line for line in old[old_start:old_end])
        if change != "equal":
            yield from ("+" + line for line in new[new_start:new_end])
