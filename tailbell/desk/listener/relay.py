"""TAILBELL_RELAY: the listener sends its hosts' notices to this machine's phone and chat channels.

A host that has the same channel goes first, and its receipt says when it has given up. Since the
work is only ever handed this one way, there is one push, whenever this machine sleeps.
"""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from weakref import WeakKeyDictionary

from ... import channels
from ...channels.retries import persist_briefly
from ...common import fault_log
from ...core import delivery, events
from ...core.delivery import Candidate, Person, Verdict
from ...core.errors import PassingError, UndeliveredError
from ...core.events import Event
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ..transport import LOCAL, Feed
from . import apprise_services
from .ringer import Route
from .router import Router

# A courier that is alive has sent or handed over long before. At a batch job's end, it is killed with no word.
HOST_SENDS_WITHIN_SECONDS = 120.0

_PROMPTS_LEAD_SECONDS = 3.0  # beyond a rate limit's pause: longer than a ringer's tick

log = logging.getLogger(__name__)


def wanted(settings: Settings) -> list[str]:
    """The channels to relay to, and apprise's services, which need no TAILBELL_RELAY."""
    relayed = [name for name in settings.channels if settings.relay and name in channels.THIRD_PARTIES]
    return [*relayed, *apprise_services.urls(settings)]


def add(router: Router, name: str, settings: Settings, person: Callable[[], Person]) -> None:
    is_apprise = name in apprise_services.urls(settings)
    channel = apprise_services.NAME if is_apprise else name
    route = Route(name, channels.policy_for(channel, settings), channels.ChannelWording(channel, settings), person)
    if is_apprise:  # no courier serves it, so it takes every notice, this machine's too
        outlet = _Channel(name, lambda: apprise_services.AppriseService(name, settings))
    else:
        outlet, host_first = _Channel(name, lambda: channels.load(name, settings, Event())), _HostFirst(name)

        def objection(candidate: Candidate, feed: Feed) -> Verdict | None:
            return host_first.objection(candidate, feed) or outlet.objection(candidate)

        route = replace(route, objection=objection, takes=_is_a_hosts)
    router.add(route, lambda: nullcontext(outlet))


def _is_a_hosts(feed: Feed) -> bool:
    """This machine's own couriers serve its own notices, and what came from ntfy must not go back there."""
    return feed.link != LOCAL and feed.request is not None


class _HostFirst:
    def __init__(self, channel: str) -> None:
        self._channel = channel
        self._sending_since: WeakKeyDictionary[Candidate, float] = WeakKeyDictionary()

    def objection(self, candidate: Candidate, feed: Feed) -> Verdict | None:
        if not feed.has_receipts:
            return Verdict(delivery.SILENT, f"its host may have sent it. To relay, run: tailbell install {feed.link}")
        outcome = next((each.outcome for each in candidate.notice.receipts if each.channel == self._channel), None)
        if outcome == delivery.SENDING:
            waited = time.monotonic() - self._sending_since.setdefault(candidate, time.monotonic())
            return None if waited > HOST_SENDS_WITHIN_SECONDS else Verdict(delivery.HELD, "its host is sending it")
        self._sending_since.pop(candidate, None)
        if outcome in (None, delivery.FAILED):
            return None
        return Verdict(delivery.HELD if outcome == delivery.HELD else delivery.SILENT, "its host has that channel")


class _Channel(Outlet):
    """A channel that follows the config as it changes, and whose faults never end the listener."""

    def __init__(self, name: str, load: Callable[[], Outlet]) -> None:
        self._name, self._load = name, load
        self._doubt = ""
        self._kept_for_prompts_until = 0.0

    def objection(self, candidate: Candidate) -> Verdict | None:
        """Holds other notices while a prompt waits for the service's rate limit."""
        has_to_wait = not candidate.lasts and time.monotonic() < self._kept_for_prompts_until
        return Verdict(delivery.HELD, "a prompt goes first") if has_to_wait else None

    def show(self, banner: Banner) -> str:
        self._doubt = self.shortfall = ""
        try:
            return self._load().show(banner)
        except channels.UnansweredError as error:
            self._doubt = str(error)
            return ""
        except Exception as error:
            self.shortfall = f"The listener's last message to {self._name} failed: {fault_log.describe(error)}"
            log.warning("%s", self.shortfall)
            is_prompt = banner.notice.kind in events.PROMPT_KINDS
            if is_prompt and isinstance(error, PassingError) and delivery.is_brief_rate_limit(error):
                self._kept_for_prompts_until = time.monotonic() + error.pause + _PROMPTS_LEAD_SECONDS
            if isinstance(error, UndeliveredError):
                raise
            raise UndeliveredError(fault_log.describe(error)) from None

    def doubt(self, handle: str) -> str:
        return self._doubt

    def withdraw(self, handle: str) -> None:
        try:
            persist_briefly(lambda: self._load().withdraw(handle))
        except Exception as error:
            log.warning("%s: a message was not withdrawn: %s", self._name, fault_log.describe(error))
