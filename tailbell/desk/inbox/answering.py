"""Keeps the request pane on the prompt under the cursor, and sends its answers to the listener."""

from collections.abc import Callable
from typing import Any, Protocol

from rich.text import Text

from ...core import wire
from ...core.offers import Answer, Offer
from ..listener.control.messages import GetOffer, GiveAnswer, Request, SessionRow
from ..transport import LOCAL
from . import styles
from .detail import Detail
from .request_pane import RequestPane
from .session_list import SessionList

_NO_REPLY_SECONDS = 20.0
_FATES = {
    wire.DONE: "Sent to {name}: {answer}.",  # an agent never says what it made of an answer
    wire.REFUSED: "Your answer to {name} did nothing: {reason}.",
    wire.UNCONFIRMED: "Your answer to {name} may not have arrived: {reason}.",
}


class _Inbox(Protocol):
    sessions: SessionList
    detail: Detail

    def say(self, remark: str) -> None: ...

    def ask(self, request: Request[Any], link: str, then: Callable[[Any], None]) -> None: ...


class Answering:
    def __init__(self, inbox: _Inbox) -> None:
        self._inbox = inbox
        self.pane = RequestPane(self._send, inbox.say)
        self._row = SessionRow()  # the one whose request is shown, or on its way
        self._wanted = ""  # that request's id
        self._answered: set[str] = set()

    def follow_cursor(self) -> None:
        """Shows the request under the cursor. Called whenever that has moved, or its session has changed."""
        row = self._inbox.sessions.current
        open_ids = self._open_offers(row) if row else []
        if self._wanted not in open_ids:
            self._wanted = open_ids[0] if open_ids else ""
            self.pane.show(None)
        if row and self._wanted and not self.pane.display:
            self._inbox.ask(GetOffer(offer=self._wanted), row.link, self._show)
        self._row = row or self._row
        self._inbox.detail.display = row is not None and not self.pane.display

    def _open_offers(self, row: SessionRow) -> list[str]:
        ids = [] if row.is_stale else [prompt.offer for prompt in row.activity.prompts]
        return [each for each in ids if each and each not in self._answered]

    def _show(self, offer: Offer) -> None:
        if offer.id and offer.id == self._wanted and not self.pane.display:
            self.pane.border_title = Text(f" {self._row.activity.name} ", styles.STRONG)
            self.pane.show(offer, "" if self._row.link == LOCAL else self._row.link)
            self._inbox.detail.display = False

    def _send(self, answer: Answer) -> None:
        row = self._row

        def offer_again() -> None:
            """Lets the request be answered anew, if it is still open."""
            self._answered.discard(answer.offer)
            self.follow_cursor()

        def tell(reply: wire.Reply) -> None:
            fate = _FATES[reply.outcome].format(name=row.activity.name, answer=answer.summary(), reason=reply.reason)
            self._inbox.say(fate)
            if reply.outcome != wire.DONE:
                offer_again()

        self._inbox.ask(GiveAnswer(answer=answer), row.link, tell)
        self._answered.add(answer.offer)
        self.pane.set_timer(_NO_REPLY_SECONDS, offer_again)
        if not self._open_offers(row):
            self._inbox.sessions.move_to_next_wait()
        self.follow_cursor()
