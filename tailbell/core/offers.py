"""What an agent asks in a prompt, and the person's answer to it. docs/answering.md has the rules.

An offer is one waiting hook's request, with the agent's own choices. It never changes. An answer
names its offer, carries a digest of it and picks among its choices, so it holds no text of its own.
"""

from .records import Record, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Final, Literal

    Choice = Literal["", "allow", "always", "deny", "pick"]
    Source = Literal["", "banner", "inbox", "phone"]
    Form = Literal["text", "subject", "remark", "diff"]

ALLOW: "Final" = "allow"
ALWAYS: "Final" = "always"  # allow, and make the changes that the agent suggests
DENY: "Final" = "deny"
PICK: "Final" = "pick"  # options, for questions

BANNER: "Final" = "banner"
INBOX: "Final" = "inbox"
PHONE: "Final" = "phone"

TEXT: "Final" = "text"
SUBJECT: "Final" = "subject"  # the command, file or address, which is understood without its label
REMARK: "Final" = "remark"  # the agent's own comment, which has no effect on what is done
DIFF: "Final" = "diff"  # each line starts with "+", "-" or a space

MAX_CHARACTERS = 100_000


class Part(Record):
    """One field of what is asked."""

    label: str = ""
    text: str = ""
    form: "Form" = TEXT


class Question(Record):
    text: str = ""
    notes: "list[Part]" = []
    options: "list[Part]" = []  # the label of each, and its description
    takes_several: bool = False

    _item_types = {"notes": Part, "options": Part}


class Offer(Record):
    """All of what one prompt asks. It is the only record that holds a request's whole text."""

    id: str = ""  # random, and made by the waiting hook
    prompt: str = ""  # the id of the prompt in the journal
    tool: str = ""
    host: str = ""
    folder: str = ""  # where the agent works
    parts: "list[Part]" = []
    questions: "list[Question]" = []
    changes: "list[Part]" = []  # what ALWAYS would do. The label of each says where that is stored
    denies_the_rest: bool = False  # with DENY the agent also denies the session's other open prompts
    is_too_large: bool = False  # then it has no parts, and can only be denied

    _item_types = {"parts": Part, "questions": Question, "changes": Part}

    @property
    def choices(self) -> "tuple[Choice, ...]":
        if self.is_too_large:
            return (DENY,)
        if self.questions:
            return PICK, DENY
        return (ALLOW, ALWAYS, DENY) if self.changes else (ALLOW, DENY)

    def digest(self) -> str:
        """Stands for every field. A reader that has dropped one, which it could thus not show, gets another."""
        import _blake2  # hashlib loads OpenSSL

        return _blake2.blake2b(to_json(self).encode(), digest_size=16).hexdigest()

    def within_limit(self) -> "Offer":
        """Itself, or one that says that it is too large to show."""
        if sum(len(text) + 1 for text in self._all_texts()) <= MAX_CHARACTERS:
            return self
        return self.but(parts=[], questions=[], changes=[], is_too_large=True)

    def answer(self, choice: "Choice", source: "Source", picks: "Sequence[Sequence[int]]" = ()) -> "Answer":
        """Makes an answer to this offer. `picks` has the indexes of the chosen options, for each question."""
        text = ";".join(",".join(map(str, sorted(indexes))) for indexes in picks)
        return Answer(offer=self.id, digest=self.digest(), choice=choice, picks=text, source=source)

    def accepts(self, answer: "Answer") -> bool:
        """Whether the answer is to this very offer, and is one of its choices."""
        if answer.offer != self.id or answer.choice not in self.choices or answer.digest != self.digest():
            return False
        if answer.choice != PICK:
            return not answer.picks
        picked = answer.picked()
        return len(picked) == len(self.questions) and all(map(_is_valid_pick, self.questions, picked))

    def labels_picked(self, answer: "Answer") -> "list[list[str]]":
        """For each question, the labels of the options that an accepted answer picks."""
        return [[each.options[index].label for index in picks] for each, picks in zip(self.questions, answer.picked())]

    def _all_texts(self) -> "Iterator[str]":
        parts = [*self.parts, *self.changes]
        for question in self.questions:
            yield question.text
            parts += [*question.notes, *question.options]
        for part in parts:
            yield from (part.label, part.text)


class Answer(Record):
    offer: str = ""
    digest: str = ""  # of the offer as the person was shown it
    choice: "Choice" = ""
    picks: str = ""  # PICK: indexes of options, as in "0;1,3" for two questions
    source: "Source" = ""

    def picked(self) -> "list[list[int]]":
        """The indexes that it picks for each question, or nothing if `picks` is malformed."""
        try:
            return [[int(index) for index in indexes.split(",")] for indexes in self.picks.split(";")]
        except ValueError:
            return []

    def summary(self) -> str:
        """Says which answer it is without a word of the agent's, so that the history may keep it."""
        if self.choice != PICK:
            return "allow from now on" if self.choice == ALWAYS else self.choice
        return ", then ".join("option " + "+".join(str(index + 1) for index in each) for each in self.picked())


def _is_valid_pick(question: Question, indexes: "list[int]") -> bool:
    are_options = len(set(indexes) & set(range(len(question.options)))) == len(indexes)
    return are_options and (question.takes_several or len(indexes) == 1)
