"""The buttons on banners: which banners have any, and which presses count."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ...common import home
from ...core import offers
from ...core.offers import Answer, Offer
from ...core.outlet import Banner, Button, Outlet
from ...core.wording import Wording, plain
from .. import showing

SETTLE_SECONDS = 0.5


class Press(NamedTuple):
    answer: Answer | None  # none if the button is no longer on any banner
    is_hasty: bool


class Buttons:
    """Gives banners their buttons, and judges presses.

    `press` may be called from any thread, and the rest from the screen's.
    """

    def __init__(
        self, find_offer: Callable[[str], Offer | None], wording: Wording, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._find_offer, self._wording, self._clock = find_offer, wording, clock
        self._run = home.new_id()  # in every key, so that a new listener redraws the last one's buttons
        self._drawn: dict[str, dict[str, Answer]] = {}  # for each notice, what each of its buttons answers
        self._moved_at = self._pressed_at = float("-inf")

    def add_to(self, banner: Banner, outlet: Outlet) -> Banner:
        """Gives a banner its request and its buttons, if it can show the whole of both."""
        offer = self._find_offer(banner.notice.offer)
        line = showing.banner_line(offer) if offer else ""
        if not (offer and line):
            return banner
        buttons = tuple(Button(key, label) for key, (label, _) in self._choices(offer).items())
        if len(buttons) > outlet.max_buttons():
            return banner
        tool = "" if offer.tool == banner.notice.tool else banner.notice.tool
        whereabouts = self._wording.banner(banner.notice.but(preview="", tool=tool)).body
        return Banner(banner.notice, banner.title, plain(f"{line} · {whereabouts}"), buttons)

    def note_change(self, notice_id: str, banner: Banner | None) -> None:
        """Notes that a banner was drawn or redrawn, or with None that it was withdrawn."""
        offer = self._find_offer(banner.notice.offer) if banner and banner.buttons else None
        if offer or notice_id in self._drawn:
            self._moved_at = self._clock()  # another banner's button may have slid under the pointer
        if offer:
            self._drawn[notice_id] = {key: answer for key, (_, answer) in self._choices(offer).items()}
        else:
            self._drawn.pop(notice_id, None)

    def press(self, notice_id: str, key: str) -> Press:
        answer = self._drawn.get(notice_id, {}).get(key)
        now, last_change = self._clock(), max(self._moved_at, self._pressed_at)
        self._pressed_at = now
        return Press(answer, is_hasty=now - last_change < SETTLE_SECONDS)

    def _choices(self, offer: Offer) -> dict[str, tuple[str, Answer]]:
        if offer.questions:
            options = enumerate(offer.questions[0].options)
            choices = [(each.label, offer.answer(offers.PICK, offers.BANNER, [[index]])) for index, each in options]
        else:
            allow, deny = self._wording.allow_and_deny()
            choices = [
                (allow, offer.answer(offers.ALLOW, offers.BANNER)),
                (deny, offer.answer(offers.DENY, offers.BANNER)),
            ]
        return {f"{self._run}-{offer.id}-{number}": choice for number, choice in enumerate(choices)}
