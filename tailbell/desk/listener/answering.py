"""Takes the person's answers to their hosts, records each, and says what became of it."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ...common import home
from ...core import events, offers, wire
from ...core.delivery import FAILED, UNCONFIRMED
from ...core.notices import Activity, Notice, Snapshot
from ...core.offers import Answer, Offer
from ...core.wording import Wording, plain
from ..focus import window_systems
from ..transport import Feed
from .buttons import Buttons
from .links import Links
from .store import ANSWERED, Entry, Store

if TYPE_CHECKING:
    from ...core.events import Kind
    from .store import Recorded

_CLOSES_WITHIN_SECONDS = 2.0  # an answered prompt, as seen from here
_MISHAPS = "answers"  # stands in for the home of notices about presses that did nothing
_OUTCOMES: "dict[str, Recorded]" = {
    wire.DONE: ANSWERED,
    wire.REFUSED: FAILED,
    wire.UNCONFIRMED: UNCONFIRMED,
}
_TOO_LATE = "the prompt was answered or closed before"
_HASTY = "a button does nothing in its first half second"
_LOCKED = "the screen was locked"

log = logging.getLogger(__name__)


class _Held(NamedTuple):
    """An offer, and the feed that brought it."""

    offer: Offer
    feed: Feed


class Answering:
    """Offers stay in their feeds, and so in memory. But for `on_press` and `find`, it runs in the listener's thread."""

    def __init__(
        self,
        links: Links,
        store: Store,
        wording: Wording,
        call_soon: Callable[[Callable[[], None]], None],
        ring: Callable[[Feed], None],
        show_again: Callable[[str], None],
    ) -> None:
        self._links, self._store, self._wording = links, store, wording
        self._call_soon, self._ring, self._show_again = call_soon, ring, show_again
        self.buttons = Buttons(self.find, wording)

    def find(self, offer_id: str) -> Offer | None:
        held = self._held(offer_id)
        return held.offer if held else None

    def give(self, answer: Answer, tell: Callable[[wire.Reply], None]) -> None:
        """Sends an answer once, and never again. `tell` is called with its fate, in the listener's thread."""
        held = self._held(answer.offer)
        if not (held and held.feed.request):
            tell(wire.refused(_TOO_LATE))
            return
        if not held.offer.accepts(answer):
            tell(wire.refused("it does not fit what is asked"))
            return

        def finish(reply: wire.Reply) -> None:
            self._record(held, answer, reply)
            tell(reply)

        sent = held.feed.request(wire.PassOn(answer=answer))
        sent.add_done_callback(lambda _: self._call_soon(lambda: finish(sent.result())))

    def on_press(self, notice_id: str, key: str) -> None:
        """Takes a press from a backend. Asking whether the screen is locked may be slow, so a thread does it."""
        answer, is_hasty = self.buttons.press(notice_id, key)

        def tell(reply: wire.Reply) -> None:
            # Some desktops close a banner at any press, though it may stand for a prompt that still waits.
            if reply.outcome == wire.DONE:
                again = threading.Timer(_CLOSES_WITHIN_SECONDS, self._show_again, [notice_id])
                again.daemon = True
                again.start()
            else:
                self._show_again(notice_id)
                self._tell_of_mishap(reply)

        def judge() -> None:
            objection = _TOO_LATE if not answer else _HASTY if is_hasty else _LOCKED if _may_be_locked() else ""
            if answer and not objection:
                self._call_soon(lambda: self.give(answer, tell))
            else:
                self._call_soon(lambda: tell(wire.refused(objection)))

        threading.Thread(target=judge, daemon=True).start()

    def _held(self, offer_id: str) -> _Held | None:
        """Finds an offer. Only a link with a follower has any, so none comes by ntfy or a plug-in."""
        for feed in list(self._links.feeds.values()):
            if feed.request and (offer := feed.snapshot.offers.get(offer_id)):
                return _Held(offer, feed)
        return None

    def _tell_of_mishap(self, reply: wire.Reply) -> None:
        reason = "answer_refused" if reply.outcome == wire.REFUSED else "answer_unconfirmed"
        notice = Notice(id=home.new_id(), kind=events.INFO, time=time.time(), reason=reason, preview=reply.reason)
        self._ring(Feed(_MISHAPS, _MISHAPS, Snapshot({notice.id: notice}, {}, notice.time)))

    def _record(self, held: _Held, answer: Answer, reply: wire.Reply) -> None:
        source = "a banner" if answer.source == offers.BANNER else "the inbox"
        reason = ": ".join(filter(None, [f"you chose {answer.summary()}, in {source}", reply.reason]))
        kind: Kind = events.QUESTION if held.offer.questions else events.PERMISSION
        activities = held.feed.snapshot.activities.values()
        asker = next((each for each in activities if answer.offer in [p.offer for p in each.prompts]), Activity())
        entry = Entry(
            id=home.new_id(),
            home=held.feed.home,
            time=time.time(),
            kind=kind,
            title=self._wording.banner(Notice(kind=kind, project=asker.project)).title,
            project=plain(asker.project),
            agent=plain(asker.agent),
            host=plain(asker.host),
            session=plain(asker.session),
            outcome=_OUTCOMES[reply.outcome],
            reason=reason,
            standing=False,
        )
        self._store.put(entry)
        self._store.save()


def _may_be_locked() -> bool:
    try:
        return window_systems.current().is_locked()
    except Exception:
        log.exception("could not tell whether the screen is locked")
        return True
