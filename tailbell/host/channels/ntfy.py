"""Pushes to a phone through ntfy."""

from ...core import events
from ...core.events import Event
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from .. import approval_policy, system
from ..waiting import within
from . import ntfy_tags, ntfy_topic

SILENT, USUAL, URGENT = 2, 3, 4  # ntfy's priorities
EMOJI = {
    events.DONE: "white_check_mark",
    events.QUESTION: "question",
    events.PERMISSION: "lock",
    events.ERROR: "x",
    events.IDLE: "hourglass",
}
_BUTTONS_COME_SECONDS = 3.0


class Ntfy(Outlet):
    def __init__(self, settings: Settings, event: Event) -> None:
        self._settings, self._event = settings, event
        self._topic = ntfy_topic.for_notices(settings)

    def check(self) -> "str | None":
        return self._topic.problem()

    def show(self, banner: Banner) -> str:
        notice = banner.notice
        sequence = ntfy_topic.sequence_id(notice.id)
        priority = URGENT if notice.kind in (*events.PROMPT_KINDS, events.ERROR) else USUAL
        self._topic.publish(
            title=banner.title,
            message=banner.body or banner.title,
            priority=SILENT if notice.silent or self._has_buttons() else priority,
            tags=[EMOJI.get(notice.kind, "bell"), *ntfy_tags.encode(notice)],
            sequence_id=sequence,
        )
        return sequence

    def withdraw(self, handle: str) -> None:
        self._topic.clear(handle)

    def _has_buttons(self) -> bool:
        """Whether the approval hook has rung the phone for this prompt. This push stays when the buttons expire."""
        if not approval_policy.covers(self._event, self._settings):
            return False
        return within(_BUTTONS_COME_SECONDS, lambda: system.exists(approval_policy.marker(self._event)))


CHANNEL = Ntfy
