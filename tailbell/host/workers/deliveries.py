"""One notice's way to the channels, by the delivery policy. Each channel has a thread, so none delays another."""

import contextlib
import itertools
import threading
import time

from ... import channels
from ...common import bare_os, fault_log, home
from ...core import delivery
from ...core.delivery import Candidate, Person, Verdict
from ...core.events import Event
from ...core.notices import Notice
from ...core.settings import Settings
from ..answers import buttons
from ..link import presence
from ..sending import receipts
from ..sending.outbox import MOST_WAITING, Turn
from ..sending.sender import Sender

_DELAY_CHECK_SECONDS, _TURN_CHECK_SECONDS, _HOLD_CHECK_SECONDS = 0.2, 0.5, 1.0
_GRACE_SECONDS = 60.0  # beyond its time limits, for a channel that has to finish
_IN_THE_OUTBOX = Verdict(delivery.HELD, "it waits for a summary")


class Dispatch:
    """All of one notice's deliveries, as its courier sees them."""

    def __init__(self, notice: Notice, event: Event, settings: Settings) -> None:
        self._settings = settings
        event = event.but(place=event.place or notice.place)
        self._deliveries = [
            _Delivery(name, notice, event, settings) for name in settings.channels if not notice.withheld
        ]

    def update(self, notice: Notice, job_may_end: bool) -> None:
        """Moves the standing notice's deliveries on.

        Called while the notice stands. If its batch job may end, no delay applies, and it sees its summary out.
        """
        for each in self._deliveries:
            each.notice, each.job_may_end = notice, job_may_end
            if not each.ident:
                with contextlib.suppress(RuntimeError):  # the limit on processes counts threads. It is called again
                    each.start()

    @property
    def is_sending(self) -> bool:
        """Whether something is on its way, or soon will be."""
        return any(each.is_sending for each in self._deliveries)

    @property
    def is_held(self) -> bool:
        """Whether something waits for the person, and would be lost if the courier left."""
        return any(each.is_alive() and each.verdict and not each.deposit for each in self._deliveries)

    @property
    def can_withdraw(self) -> bool:
        return any(each.is_alive() and (each.sender.handle or each.deposit) for each in self._deliveries)

    def close(self, withdraw: bool, is_superseded: bool) -> None:
        """Ends the deliveries. If one used an outbox that nobody sees out, this lasts until that is empty.

        A message that `is_superseded` by a later one stays on its way, or in the outbox.
        """
        for each in self._deliveries:
            each.end(withdraw, is_superseded)
        deadline = time.monotonic() + (delivery.MOST_RETRIES + 2) * self._settings.http_timeout + _GRACE_SECONDS
        deadline += delivery.MOST_PAUSED_SECONDS  # it may carry others' notices
        for each in self._deliveries:
            if each.ident:
                each.join(deadline - time.monotonic())
        senders = [each.sender for each in self._deliveries if each.has_used_outbox]
        keepers = [threading.Thread(target=each.see_out) for each in senders if each.outbox().has_waiting()]
        for keeper in keepers:
            keeper.start()
        for keeper in keepers:
            keeper.join()


class _Delivery(threading.Thread):
    def __init__(self, channel: str, notice: Notice, event: Event, settings: Settings) -> None:
        super().__init__(name=channel, daemon=True)
        self._event, self._settings, self._policy = event, settings, channels.policy_for(channel, settings)
        self._over, self._must_withdraw = threading.Event(), False
        self._unwanted = threading.Event()  # it is not even worth another try
        self.sender = Sender(channel, settings, event)
        self.notice, self.job_may_end = notice, False
        self.is_sending = True
        self.verdict: "Verdict | None" = None  # why it is held
        self.deposit = ""  # its file in the outbox
        self.has_used_outbox = False

    def end(self, withdraw: bool, is_superseded: bool) -> None:
        self._must_withdraw = withdraw
        if not is_superseded:
            self._unwanted.set()
        self._over.set()

    def run(self) -> None:
        try:
            candidate = Candidate(self.notice, time.time())
            refusal = self._policy.refuse(candidate, candidate.came_at)
            if refusal:
                self._note(refusal)
            elif self._await_delay(candidate) and (candidate.lasts or self.sender.has_somewhere_to_go(self.notice)):
                self._deliver(candidate.lasts)
                if candidate.lasts:
                    self._remind(candidate)
            self.is_sending = False
            self._see_off()
        except Exception as error:
            fault_log.note(self.name, error)
        finally:
            self.is_sending = False

    def _await_delay(self, candidate: Candidate) -> bool:
        """Returns whether the notice still stands once TAILBELL_PHONE_DELAY is over."""
        while self._policy.seconds_of_delay(candidate, time.time()) and not self.job_may_end:
            self._note(delivery.DELAYED)
            if self._over.wait(_DELAY_CHECK_SECONDS):
                return False
        return True

    def _deliver(self, is_prompt: bool) -> None:
        """Returns once the notice has gone out, by whichever courier, or once this courier is to leave."""
        while not (self.deposit and home.is_removed(self.deposit)):
            candidate, person = Candidate(self.notice, time.time()), presence.person(home.settings())
            candidate.is_cleared = True
            verdict = self._policy.hold(candidate, person, candidate.came_at)
            if is_prompt and not verdict:
                self._send(Turn([self.notice]))
                with contextlib.suppress(OSError):
                    self.sender.outbox().count_prompt()
                return
            if not is_prompt and (self.deposit or not verdict or verdict.is_for_long) and self._use_outbox(person):
                return
            self._note(verdict or _IN_THE_OUTBOX)
            if verdict:
                self.is_sending = False
            if self._over.wait(_HOLD_CHECK_SECONDS if verdict else _TURN_CHECK_SECONDS):
                return
        self.verdict, self.deposit = None, ""

    def _remind(self, candidate: Candidate) -> None:
        """Sends a prompt again for as long as it stands, if TAILBELL_REMIND asks for that."""
        for times_rung in itertools.count(1):
            seconds, self.is_sending = self._policy.seconds_to_reminder(times_rung), False
            if not seconds or self._over.wait(min(seconds, threading.TIMEOUT_MAX)):
                return
            while self._policy.hold(candidate, presence.person(self._settings), time.time()):
                if self._over.wait(_HOLD_CHECK_SECONDS):
                    return
            if self.sender.handle:
                self.sender.withdraw()
            self.sender.send_own(self.notice, self._over, has_rung=False)

    def _use_outbox(self, person: Person) -> bool:
        """Sends what the outbox gives it to send, or else leaves the notice there. Returns whether it is done."""
        try:
            outbox, self.has_used_outbox = self.sender.outbox(), True
            turn = None if person.quiet else outbox.take_turn(person, self.notice, bool(self.deposit))
            if not (turn or self.deposit):
                self._note(Verdict(delivery.HELD, person.quiet) if person.quiet else _IN_THE_OUTBOX)
                self.deposit = outbox.deposit(self.notice)
                if not self.deposit:
                    self._note(Verdict(delivery.SILENT, f"{MOST_WAITING} others wait already"))
                    return True
        except OSError:  # a full home: better a push too many than none
            if person.quiet or self.deposit:
                return False
            turn = Turn([self.notice])
        if turn:
            self._send(turn)
            return any(notice.id == self.notice.id for notice in turn.notices)
        self.is_sending = self.job_may_end and not (person.quiet or outbox.is_rationed)
        return False

    def _send(self, turn: Turn) -> None:
        ids = [notice.id for notice in turn.notices]
        self.is_sending = True
        if self.notice.id in ids:
            self.verdict, self.deposit = None, ""
        if ids == [self.notice.id]:
            has_rung = self.name == "ntfy" and buttons.have_rung(self._event, self._settings)
            self.sender.send_own(self.notice, self._unwanted, has_rung, turn.claim)
        else:
            self.sender.send(turn)

    def _see_off(self) -> None:
        """Takes back what it can once the notice no longer stands, and has the last word on what never went."""
        if self.sender.handle and self._over.wait() and self._must_withdraw:
            self.sender.withdraw()
        if self.deposit and self._must_withdraw and self._unwanted.is_set():
            bare_os.remove(self.deposit)
            self.deposit = ""
        if self.verdict and not self.deposit:
            self._note(Verdict(delivery.SILENT, self.verdict.reason))

    def _note(self, verdict: Verdict) -> None:
        """Records a change of verdict. Once in the outbox, the notice is for whoever takes it out to record."""
        if not self.deposit and (not self.verdict or vars(verdict) != vars(self.verdict)):
            receipts.record([self.notice.id], self.name, verdict.outcome, verdict.reason)
        self.verdict = verdict if verdict.outcome == delivery.HELD else None
