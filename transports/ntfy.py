"""Notices from an ntfy topic, for agents that no SSH link reaches.

It keeps no cursor. Each connection rebuilds what stands from the server's cache, and the router
rings only what it has not rung before.
"""

import collections
import contextlib
import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tailbell.channels import UnansweredError
from tailbell.channels.ntfy import tags
from tailbell.common import fault_log, home
from tailbell.core import wire
from tailbell.core.errors import PassingError, TailbellError
from tailbell.core.notices import Notice, Snapshot
from tailbell.core.settings import Settings
from tailbell.core.tracker import KEEP_SECONDS, MAX_SESSIONS
from tailbell.desk.backoff import LONGEST_SECONDS, Backoff
from tailbell.desk.lookout import Watch
from tailbell.desk.transport import DOWN, LINKED, Desk, Feed, LinkGone, LinkStatus

if TYPE_CHECKING:
    from tailbell.channels.ntfy.topics import Topic

LINK = "ntfy"
_LONGEST_SLEEP_SECONDS = wire.LEASE_SECONDS / 2  # a longer gap then means that this machine has slept
_REFUSED_PAUSE_SECONDS = 600.0  # ntfy and sshd both ban those who keep asking
_SETTINGS = ("NTFY_LISTEN", "NTFY_SERVER", "NTFY_TOPIC", "NTFY_TOKEN", "NTFY_BASTION", "HTTP_PROXY")

_News = list[dict[str, Any]] | Exception


class _Term:
    """Lasts until the listener stops, a setting changes or this machine has slept."""

    def __init__(self, desk: Desk, watch: Watch) -> None:
        self._desk, self._settings, self._looked_at = desk, _read_settings(desk), time.time()
        self.watch = watch

    def lasts(self) -> bool:
        slept, self._looked_at = time.time() - self._looked_at > wire.LEASE_SECONDS, time.time()
        return not (slept or self._desk.stopping.is_set() or _read_settings(self._desk) != self._settings)

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.lasts() and time.monotonic() < deadline:
            self.watch.sleep(min(deadline - time.monotonic(), _LONGEST_SLEEP_SECONDS))


def _read_settings(desk: Desk) -> list[str]:
    return [desk.settings.lookup("TAILBELL_" + name)[0] for name in _SETTINGS]


def run(desk: Desk) -> None:
    """Off until TAILBELL_NTFY_LISTEN is set."""
    with desk.lookout.keeping(Watch(lambda: _read_settings(desk))) as watch:
        _keep_following(desk, watch)


def _keep_following(desk: Desk, watch: Watch) -> None:
    backoff = Backoff(first=2.0)
    while not desk.stopping.is_set():
        term = _Term(desk, watch)
        if not desk.settings.ntfy_listen:
            watch.sleep()
            continue
        began = time.monotonic()
        try:
            with _reach(desk.settings) as topic:
                _follow(topic, desk, term)
        except TailbellError as error:
            desk.inbox.put(LinkStatus(LINK, DOWN, fault_log.describe(error), fix="tailbell doctor"))
            pause = backoff.next(after_success=time.monotonic() - began > LONGEST_SECONDS)
            may_pass = isinstance(error, UnansweredError) or (isinstance(error, PassingError) and not error.pause)
            term.wait(pause if may_pass else _REFUSED_PAUSE_SECONDS)
        if not desk.settings.ntfy_listen:
            desk.inbox.put(LinkGone(LINK))


@contextlib.contextmanager
def _reach(settings: Settings) -> Iterator["Topic"]:
    from tailbell.channels.ntfy import topics  # HTTP and TLS would cost an idle listener memory

    topic = topics.for_notices(settings)
    if problem := topic.problem():
        raise TailbellError(problem)
    if settings.ntfy_bastion:
        from . import bastion

        with bastion.tunnel(settings) as handlers:
            yield topics.for_notices(settings, *handlers)
    else:
        yield topic


def _follow(topic: "Topic", desk: Desk, term: _Term) -> None:
    source, board = "ntfy " + home.digest(topic.url.encode()), _Board()
    news: queue.SimpleQueue[_News] = queue.SimpleQueue()
    abandoned = threading.Event()

    def tell(messages: _News) -> None:
        news.put(messages)
        term.watch.wake()

    threading.Thread(target=_read, args=(topic, tell, abandoned), daemon=True).start()
    is_first = True
    try:
        while term.lasts():
            if news.empty():
                term.watch.sleep(_LONGEST_SLEEP_SECONDS)
                continue
            messages = news.get()
            if isinstance(messages, Exception):
                raise messages
            if not term.lasts():
                return  # what came in before a sleep is no longer fresh
            if is_first:
                desk.inbox.put(LinkStatus(LINK, LINKED))
            desk.inbox.put(Feed(LINK, source, board.after(messages, after_gap=is_first)))
            is_first = False
    finally:
        abandoned.set()


def _read(topic: "Topic", tell: Callable[[_News], None], abandoned: threading.Event) -> None:
    """The cache as one list, then each message. The stream is opened first, so that nothing falls between."""
    try:
        for message in itertools.takewhile(lambda _: not abandoned.is_set(), topic.stream()):
            if message.get("event") == "open":
                tell([*collections.deque(topic.cache(), wire.MAX_ITEMS), message])
            elif message.get("event") != "keepalive":
                tell([message])
        raise PassingError("ntfy closed the connection")
    except Exception as error:
        tell(error)


class _Board:
    """What stands, by the server's clock."""

    def __init__(self) -> None:
        self._notices: dict[str, Notice] = {}  # by ntfy's sequence id

    def after(self, messages: list[dict[str, Any]], after_gap: bool) -> Snapshot:
        for message in messages:
            sequence = str(message.get("sequence_id") or message.get("id"))
            if notice := tags.decode(message):
                self._notices[sequence] = notice
            else:  # a clear, or a note in its place
                self._notices.pop(sequence, None)
        now = Notice.read(messages[-1]).time
        # A session has one banner, even if the clear for its last was lost.
        latest = {(each.host, each.label, each.project, each.session): key for key, each in self._notices.items()}
        kept = [key for key in latest.values() if now - self._notices[key].time < KEEP_SECONDS]
        self._notices = {key: self._notices[key] for key in kept[-MAX_SESSIONS:]}
        return Snapshot({notice.id: notice for notice in self._notices.values()}, {}, now, after_gap)
