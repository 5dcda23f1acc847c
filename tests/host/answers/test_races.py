"""Answers that race each other, the keyboard, kills and cuts of the link. All parts are real processes."""

import contextlib
import random
import signal
import time

import pytest

from tailbell.core import wire
from tailbell.core.offers import ALLOW, DENY, INBOX, PICK
from tests.rigs.agents.answering import Asking, Follower, holders_of
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
ROUNDS, PROMPTS, STEPS = 3, 4, 12


class Race:
    """Two linked computers, and prompts of which each takes a decision that no other can."""

    def __init__(self, node, seed):
        self.node, self.random = node, random.Random(seed)
        self.followers = [Follower(node), Follower(node)]
        self.spent = []  # answers of earlier rounds, to replay
        self.given = 0

    def run_round(self):
        # The questions are alike in each round, so only an offer's id tells them apart.
        self.asked = [self._ask(number) for number in range(PROMPTS)]
        self.offers = [self.followers[0].offer(f"CANARY {number}?") for number in range(PROMPTS)]
        self.followers[1].offers(PROMPTS)
        self.sent, self.closed = [], set()
        steps = (self._answer, self._answer_twice, self._misdirect, self._replay, self._keyboard, self._kill, self._cut)
        for step in self.random.choices(steps, weights=(4, 3, 2, 2, 1, 1, 1), k=STEPS):
            step(self.random.randrange(PROMPTS))
            time.sleep(self.random.choice((0, 0, 0.002, 0.01, 0.05)))
        for sent in self.sent:
            until(lambda sent=sent: sent["reply"]() or sent["by"].process.poll() is not None)
        for number in range(PROMPTS):
            self._keyboard(number)
            self._check(number)
        self.spent += [sent["answer"] for sent in self.sent]
        for follower in self.followers:
            follower.offers(0)

    def _ask(self, number):
        options = [{"label": f"{number}-{option}"} for option in range(9)]
        question = {"question": f"CANARY {number}?", "options": options}
        return Asking(self.node, "AskUserQuestion", tool_input={"questions": [question]})

    def _send(self, answer, number, is_valid, by=None):
        by, is_valid = by or self.random.choice(self.followers), is_valid and number not in self.closed
        self.sent.append({"answer": answer, "for": number, "valid": is_valid, "by": by, "reply": by.send(answer)})

    def _answer(self, number, by=None):
        choice, picks = self.random.choice([(DENY, []), *((PICK, [[option]]) for option in range(9))])
        self._send(self.offers[number].answer(choice, INBOX, picks), number, is_valid=True, by=by)

    def _answer_twice(self, number):
        for follower in self.followers:
            self._answer(number, follower)

    def _misdirect(self, number):
        others = self.offers[number - 1].answer(PICK, INBOX, [[0]]).but(offer=self.offers[number].id)
        self._send(self.random.choice([others, self.offers[number].answer(ALLOW, INBOX)]), number, is_valid=False)

    def _replay(self, number):
        if self.spent:
            self._send(self.random.choice(self.spent), number, is_valid=False)

    def _keyboard(self, number):
        self.asked[number].session.send("PostToolBatch")
        self.closed.add(number)

    def _kill(self, number):
        with contextlib.suppress(ProcessLookupError):
            self.asked[number].signal(self.random.choice((signal.SIGKILL, signal.SIGTERM)))

    def _cut(self, number):
        self.followers[number % 2].cut()
        self.followers[number % 2] = Follower(self.node)

    def _check(self, number):
        decision = self.asked[number].output()  # two would be no JSON
        own = [sent for sent in self.sent if sent["for"] == number]
        outcomes = [sent["reply"]().outcome if sent["reply"]() else wire.UNCONFIRMED for sent in own]
        done = [sent for sent, outcome in zip(own, outcomes, strict=True) if outcome == wire.DONE]
        unknown = [sent for sent, outcome in zip(own, outcomes, strict=True) if outcome == wire.UNCONFIRMED]
        assert len(done) <= 1
        if not decision:
            assert not done
            return
        self.given += 1
        said = decision["updatedInput"]["answers"] if decision["behavior"] == "allow" else DENY
        may_be = [sent["answer"] for sent in done or unknown if sent["valid"]]
        assert said in [{f"CANARY {number}?": f"{number}-{each.picks}"} if each.picks else DENY for each in may_be]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_decision_goes_to_the_wrong_prompt_or_twice_and_every_reply_is_true(installed, seed):
    installed.run("register", "--answer")
    race = Race(installed, seed)
    for _ in range(ROUNDS):
        race.run_round()
    assert race.given
    until(lambda: not holders_of(installed, "CANARY"))
    assert installed.faults() == []
