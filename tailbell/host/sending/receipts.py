"""What became of each notice on this home's channels. Couriers record it, for the history and for a relay."""

from ...common import fault_log, home
from ...core import events
from ...core.delivery import SENDING
from ...core.events import Event, Receipt
from ...core.notices import Snapshot
from ..recording import recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ...core.events import Outcome

_PER_EVENT = 50  # keeps a line of the journal short
_MOST_NOTICES = 10_000


def record(notice_ids: "list[str]", channel: str, outcome: "Outcome", reason: str = "") -> None:
    """Records receipts in the journal. It never raises, since no push may fail for want of one."""
    receipts = [Receipt(notice=each, channel=channel, outcome=outcome, reason=reason) for each in notice_ids]
    try:
        for start in range(0, len(receipts), _PER_EVENT):
            if not home.is_removed(home.JOURNAL):
                event = Event(type=events.DELIVERED, receipts=receipts[start : start + _PER_EVENT])
                recorder.record(event, home.settings())
    except Exception as error:
        fault_log.note("courier", error)


class Receipts:
    """The latest receipt for each notice and channel."""

    def __init__(self) -> None:
        self._by_notice: "dict[str, dict[str, Receipt]]" = {}

    def feed(self, event: Event) -> None:
        """Sees every event of the journal. Another node's receipt may come before the event that it is about."""
        for channel in filter(None, event.channels.split(",")):
            self._by_notice.setdefault(event.id, {}).setdefault(channel, Receipt(channel=channel, outcome=SENDING))
        for receipt in event.receipts:
            self._by_notice.setdefault(receipt.notice, {})[receipt.channel] = receipt

    def of(self, notice_id: str) -> "list[Receipt]":
        return list(self._by_notice.get(notice_id, {}).values())

    def mark(self, snapshot: Snapshot) -> None:
        """Gives each of the snapshot's notices its receipts."""
        for key, notice in snapshot.notices.items():
            if key in self._by_notice and not notice.withheld:
                snapshot.notices[key] = notice.but(receipts=self.of(key))
        if len(self._by_notice) > 2 * _MOST_NOTICES:
            self._keep_only([*list(self._by_notice)[-_MOST_NOTICES:], *snapshot.notices])

    def _keep_only(self, notice_ids: "Iterable[str]") -> None:
        self._by_notice = {each: self._by_notice[each] for each in notice_ids if each in self._by_notice}
