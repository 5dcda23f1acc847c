"""Pushes to a phone through ntfy."""

from ...core import events
from ...core.events import Event
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ...core.wording import Wording
from . import tags, topics

SILENT, USUAL, URGENT = 2, 3, 4  # ntfy's priorities
EMOJI = {
    events.DONE: "white_check_mark",
    events.QUESTION: "question",
    events.PERMISSION: "lock",
    events.ERROR: "x",
    events.IDLE: "hourglass",
}


class Ntfy(Outlet):
    def __init__(self, settings: Settings, event: Event) -> None:
        self._topic, self._settings = topics.for_notices(settings), settings

    def check(self) -> "str | None":
        return self._topic.problem()

    def show(self, banner: Banner) -> str:
        notice = banner.notice
        sequence = topics.sequence_id(notice.id)
        priority = URGENT if notice.kind in (*events.PROMPT_KINDS, events.ERROR) else USUAL
        self._topic.publish(
            title=banner.title,
            message=banner.body or banner.title,
            priority=SILENT if notice.silent or banner.has_rung else priority,
            tags=[EMOJI.get(notice.kind, "bell"), *tags.encode(notice)],
            sequence_id=sequence,
        )
        # Without clears only a prompt is taken back, since nobody needs a note that they have seen a finish.
        is_taken_back = self._settings.ntfy_clear or notice.kind in events.PROMPT_KINDS
        return f"{sequence} {banner.title}" if is_taken_back else ""

    def withdraw(self, handle: str) -> None:
        sequence, _, title = handle.partition(" ")
        self._topic.withdraw(sequence, title, Wording(self._settings).no_longer_waits())


CHANNEL = Ntfy
