"""OpenCode's permission prompts and questions, for the hook that its plugin starts and whose decision it posts."""

from ...core import offers
from ...core.offers import Answer, Offer, Part
from .dialog import Dialog, parts_of, parts_of_edit, questions_of
from .fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.offers import Choice, Form
    from .fields import Payload

_SHELLS = ("bash", "shell")
_SHELL_FORMS: "dict[str, Form]" = {"command": offers.SUBJECT, "description": offers.REMARK}
_REPLIES: "dict[Choice, str]" = {offers.ALLOW: "once", offers.ALWAYS: "always", offers.DENY: "reject"}
# The field with the patterns for "always", in version 1 and in version 2, and where each keeps them.
_STORES = {
    "always": "OpenCode's memory, for this project until it is restarted",
    "save": "OpenCode's saved permissions for this project",
}
_DENIES_THE_REST = "With a denial, OpenCode also denies this session's other open requests."


class OpenCodeDialog(Dialog):
    def offer(self) -> "Offer | None":
        asked = nested(self._payload, "properties")
        offer = Offer(folder=text(self._payload, "cwd"))
        if self._is_question:
            questions = questions_of(asked, several="multiple")
            return offer.but(tool="question", questions=questions) if questions else None
        action, given = text(asked, "permission") or text(asked, "action"), self._payload.get("input")
        if not (action and isinstance(given, dict)):
            return None  # the event alone may have only pieces of a command
        parts = [*_parts(action, given, asked), Part(label="note", text=_DENIES_THE_REST, form=offers.REMARK)]
        return offer.but(tool=action, parts=parts, changes=_changes(action, asked), denies_the_rest=True)

    def decision(self, answer: Answer, labels: "list[list[str]]") -> "Payload":
        if self._is_question:
            return {"answers": labels} if answer.choice == offers.PICK else {}
        return {"reply": _REPLIES[answer.choice]}

    @property
    def _is_question(self) -> bool:
        return text(self._payload, "type") == "question.asked"


def _parts(action: str, given: "Payload", asked: "Payload") -> "list[Part]":
    """The tool's input, and all that the request adds to it."""
    is_shell = action in _SHELLS
    parts = parts_of(given, _SHELL_FORMS) if is_shell else parts_of_edit(given, "oldString", "newString")
    # For a shell these are the command's own pieces.
    covered = "\n".join(_texts(asked.get("patterns", asked.get("resources"))))
    parts.append(Part(label="asks for", text=covered, form=offers.REMARK if is_shell else offers.TEXT))
    added = {name: value for name, value in nested(asked, "metadata").items() if value not in given.values()}
    return parts + parts_of(added, {"diff": offers.DIFF})


def _changes(action: str, asked: "Payload") -> "list[Part]":
    return [
        Part(label=store, text=f"Allow {action} for {pattern}")
        for field, store in _STORES.items()
        for pattern in _texts(asked.get(field))
    ]


def _texts(value: object) -> "list[str]":
    return list(map(str, value)) if isinstance(value, list) else []
