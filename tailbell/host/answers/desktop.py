"""The waiting hook's side of the mailbox: it keeps its offer there, and takes the first valid answer."""

import os
import time

from ...common import bare_os, home
from ...core.offers import Answer, Offer
from ...core.records import from_json, to_json
from ..recording import markers
from . import mailbox
from .mailbox import Letter
from .open_prompt import OpenPrompt
from .way import Way


class Desktop(Way):
    def __init__(self, prompt: OpenPrompt, offer: Offer) -> None:
        self._prompt, self._offer = prompt, offer
        self._posted = Letter.for_offer(offer.id)
        self._listing = mailbox.Listing()
        self._found = Letter("")  # the answer that was last returned
        self._next_beat = 0.0

    def answer(self) -> "Answer | None":
        if not self._prompt.is_recorded:
            return None
        try:
            letters = self._listing.letters()
        except OSError:
            return None  # the home is away for a moment
        answers = [letter for letter in letters if letter.answers(self._offer.id)]
        is_posted = any(letter.name == self._posted.name for letter in letters)
        if answers or not is_posted or time.monotonic() >= self._next_beat:
            self._renew(is_posted)
        for letter in [] if self.is_over else answers:
            answer = Answer.read(from_json(bare_os.read(letter.path)) or {})
            if self._offer.accepts(answer):
                self._found = letter
                return answer
        return None

    def claim(self) -> bool:
        try:
            os.rename(self._found.path, self._found.as_kind(mailbox.TAKEN).path)
        except OSError:
            return False
        return True

    def confirm(self) -> None:
        os.rename(self._found.as_kind(mailbox.TAKEN).path, self._found.as_kind(mailbox.GIVEN).path)

    def close(self) -> None:
        bare_os.remove(self._posted.path)

    def _renew(self, is_posted: bool) -> None:
        """Shows that this hook lives, unless answering has been turned off since it began."""
        self._next_beat = time.monotonic() + mailbox.HEARTBEAT_SECONDS
        self.is_over = not home.settings().answer
        if is_posted:
            markers.touch(self._posted.path)
        elif not self.is_over and bare_os.exists(home.JOURNAL):  # or tailbell was removed
            self._offer = self._offer.but(prompt=self._prompt.event.id)
            home.replace(self._posted.path, to_json(self._offer).encode())
            markers.touch(home.JOURNAL)  # wakes a follower on this node
