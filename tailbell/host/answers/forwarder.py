"""The follower's side of the mailbox: it takes offers to the listener, and the person's answers to the hooks."""

import os
import time

from ...common import bare_os, fault_log, home
from ...core import wire
from ...core.notices import Snapshot
from ...core.offers import Answer, Offer
from ...core.records import from_json, to_json
from . import mailbox, wake_up
from .mailbox import Letter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_TAKEN_WITHIN_SECONDS = 5.0
_RECEIPT_POLL_SECONDS, _EAGER_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.03, 0.1, 1.0
_EAGER_SECONDS = 3.0  # after a prompt has opened or an answer has gone, when an offer is about to come or go
_TOO_LATE = "the prompt was answered or closed before"


class Forwarder:
    """Carries offers and answers between the mailbox and the link.

    It leaves the mailbox alone while no prompt is open and nothing lies there.
    """

    def __init__(self) -> None:
        self._listing = mailbox.Listing()
        self._offers: "dict[str, Offer]" = {}  # all that lie in the mailbox, by their files' names
        self._sent: "list[_Sent]" = []
        self._open_prompts: "set[str]" = set()
        self._has_work = True  # something lay in the mailbox at the last look
        self._next_sweep = self._next_look = self._eager_until = 0.0

    def look(self) -> bool:
        """Reads the mailbox, and replies to answers whose fate is known. Returns whether the offers have changed."""
        now = time.monotonic()
        if self._sent:
            self._eager_until = now + _EAGER_SECONDS
        if not (self._open_prompts or self._has_work) or self._eager_until <= now < self._next_look:
            return False
        self._next_look = now + _IDLE_POLL_SECONDS
        if now >= self._next_sweep:
            self._next_sweep = now + mailbox.HEARTBEAT_SECONDS
            mailbox.sweep()
        try:
            letters = self._listing.letters()
        except OSError:
            return False  # the home is away for a moment
        names_before = set(self._offers)
        self._read_offers(letters)
        names = {letter.name for letter in letters}
        self._sent = [sent for sent in self._sent if not sent.settle(names, sent.offer_name in self._offers)]
        self._has_work = bool(letters or self._sent)
        return set(self._offers) != names_before

    def seconds_to_sleep(self) -> float:
        if self._sent:
            return _RECEIPT_POLL_SECONDS
        if not (self._open_prompts or self._has_work):
            return float("inf")
        return _EAGER_POLL_SECONDS if time.monotonic() < self._eager_until else _IDLE_POLL_SECONDS

    def add_offers(self, snapshot: Snapshot) -> None:
        """Puts in the offers of the prompts that it lists, and names each in its prompt and on its banner."""
        waiting = {key: activity for key, activity in snapshot.activities.items() if activity.prompts}
        listed = {prompt.id for activity in waiting.values() for prompt in activity.prompts}
        if listed - self._open_prompts:
            self._eager_until = time.monotonic() + _EAGER_SECONDS
        self._open_prompts = listed
        by_prompt = {offer.prompt: offer for offer in self._offers.values() if offer.prompt in listed}
        if not by_prompt:
            return
        snapshot.offers = {offer.id: offer for offer in by_prompt.values()}
        # Copies, since the tracker keeps its own.
        for key, activity in waiting.items():
            prompts = [
                each.but(offer=by_prompt[each.id].id) if each.id in by_prompt else each for each in activity.prompts
            ]
            snapshot.activities[key] = activity.but(prompts=prompts)
        # A banner has no room to say that a denial would go for other prompts too.
        among_several = {prompt.id for each in waiting.values() if each.prompts[1:] for prompt in each.prompts}
        for notice in [each for each in snapshot.notices.values() if each.prompt in by_prompt]:
            offer = by_prompt[notice.prompt]
            if not (offer.denies_the_rest and offer.prompt in among_several):
                snapshot.notices[notice.id] = notice.but(offer=offer.id)

    def send(self, answer: Answer, reply: "Callable[[wire.Reply], None]") -> None:
        """Leaves the answer for its hook. `reply` is called once, now or in a later `look`."""
        name = next((name for name, offer in self._offers.items() if offer.id == answer.offer), None)
        if name is None:
            reply(wire.refused(_TOO_LATE))
        elif not self._offers[name].accepts(answer):
            reply(wire.refused("it does not fit what is asked. If the host has a newer tailbell, upgrade this one"))
        elif any(sent.offer_name == name for sent in self._sent):
            reply(wire.refused("an earlier answer is on its way"))
        else:
            sent = _Sent(name, Letter.for_answer(answer.offer), reply)
            try:
                home.replace(sent.letter.path, to_json(answer).encode())
            except OSError as error:
                sent.failure = f"cannot write to the home: {fault_log.describe(error)}"
            self._sent.append(sent)
            self._has_work = True
            wake_up.wake(Letter(name))

    def close(self) -> None:
        """Takes back the answers that no hook has taken, since nobody would be told of their fate."""
        for sent in self._sent:
            bare_os.remove(sent.letter.path)

    def _read_offers(self, letters: "list[Letter]") -> None:
        known, self._offers = self._offers, {}
        for letter in letters:
            if letter.is_orphaned():
                bare_os.remove(letter.path)
            elif letter.kind == mailbox.OFFER and not letter.is_draft:
                offer = known.get(letter.name) or Offer.read(from_json(bare_os.read(letter.path)) or {})
                if offer.id:
                    self._offers[letter.name] = offer


class _Sent:
    """An answer that lies in the mailbox."""

    def __init__(self, offer_name: str, letter: Letter, reply: "Callable[[wire.Reply], None]") -> None:
        self.offer_name, self.letter, self._reply = offer_name, letter, reply
        self.failure = ""  # why it may not have been written
        self._due = time.monotonic() + _TAKEN_WITHIN_SECONDS

    def settle(self, names: "set[str]", is_offered: bool) -> bool:
        """Replies if its fate is known, and returns whether it did. `names` are those in the mailbox."""
        receipt, is_overdue = self.letter.as_kind(mailbox.GIVEN), time.monotonic() >= self._due
        if receipt.name in names:
            bare_os.remove(receipt.path)
            self._reply(wire.done())
        elif (is_overdue or not is_offered) and self._take_back():
            self._reply(wire.refused("the agent's hook did not take it" if is_offered else _TOO_LATE))
        elif is_overdue or self.failure:
            self._reply(wire.unconfirmed(self.failure or "the agent's hook did not confirm it"))
        else:
            return False
        return True

    def _take_back(self) -> bool:
        try:
            os.unlink(self.letter.path)
        except OSError:
            return False
        return True
