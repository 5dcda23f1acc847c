"""Ways to reach the person from the agent's machine, with no listener.

One module per channel. Its `CHANNEL` is an Outlet, made as `CHANNEL(settings, event)`. An empty
handle from `show` says that there is nothing to withdraw, and so lets the courier end.
"""

from ..common import fault_log
from ..core import delivery
from ..core.errors import TailbellError, UndeliveredError
from ..core.events import Event, Origin
from ..core.notices import Notice
from ..core.outlet import Banner, Outlet
from ..core.records import to_json
from ..core.settings import ALL, CHANNELS, PREFIX, Settings
from ..core.wording import Wording, tag

THIRD_PARTIES = ("ntfy", "telegram", "slack", "discord", "feishu", "apprise")  # the last on the listener alone
# All that a third party may learn, besides the session's tag. docs/privacy.md lists the same.
_SHARED = ("id", "kind", "project", "agent", "label", "host", "seconds", "reason", "running", "guess", "silent", "text")


class NoTerminalError(UndeliveredError):
    """The session is not where this channel could reach it, as in a chat panel or a batch job. That is no fault."""


class UnansweredError(UndeliveredError):
    """The request went out and no reply came. It is not sent again, since that might ring twice."""


def load(name: str, settings: Settings, event: Event) -> Outlet:
    if name not in CHANNELS:
        raise TailbellError(f"no channel is called {name[:40]!r}; choose from {', '.join(CHANNELS)}")
    channel: Outlet = __import__(f"{__name__}.{name}", fromlist=["CHANNEL"]).CHANNEL(settings, event)
    return channel


def redacted(notice: Notice) -> Notice:
    shared = {name: value for name, value in vars(notice).items() if name in _SHARED}
    # A name that the person gave is in no banner's words but those of a template with {name}.
    return Notice(session=tag(notice.session), given_name=notice.given_name, **shared)


def as_sent(name: str, notice: Notice) -> Notice:
    return redacted(notice) if name in THIRD_PARTIES else notice


def policy_for(name: str, settings: Settings) -> delivery.Policy:
    is_public_ntfy = name == "ntfy" and settings.ntfy_server.rstrip("/") == ALL["TAILBELL_NTFY_SERVER"].default
    audience: "delivery.Audience" = delivery.THIRD_PARTY if name in THIRD_PARTIES else delivery.TERMINAL
    return delivery.Policy(audience, settings, has_daily_limit=is_public_ntfy and not settings.ntfy_token)


def destination(name: str, settings: Settings, event: Event) -> bytes:
    """Describes where a channel's messages end up, since only those for one place may share a summary. A secret."""
    if name in THIRD_PARTIES:
        own = sorted(each for each in ALL if each.startswith(f"{PREFIX}{name.upper()}_"))
        return to_json({each: settings.lookup(each)[0] for each in own if settings.is_set(each)}).encode()
    return to_json([event.machine or event.host, event.place]).encode()


class ChannelWording(Wording):
    """Words that give a third party no more than it may learn."""

    def __init__(self, channel: str, settings: Settings) -> None:
        super().__init__(settings)
        self._channel = channel

    def banner(self, notice: Notice) -> Banner:
        return banner_for(self._channel, self._settings, notice)

    def summary(self, notice: Notice, members: "list[Notice]") -> Banner:
        banner = super().summary(notice, [as_sent(self._channel, member) for member in members])
        banner.notice = notice.but(text=banner.title)  # for a listener that takes its notices from ntfy
        return banner


def banner_for(name: str, settings: Settings, notice: Notice) -> Banner:
    return Wording(settings).banner(as_sent(name, notice))


def deliver_once(name: str, settings: Settings, notice: Notice) -> None:
    """Sends at once, whatever the filters say, and with no second try. Raises UndeliveredError."""
    origin = {field: value for field, value in vars(notice).items() if field in Origin.__annotations__}
    try:
        load(name, settings, Event(id=notice.id, **origin)).show(banner_for(name, settings, notice))
    except Exception as error:
        fault_log.note(name, error)
        if isinstance(error, UndeliveredError):
            raise
        raise UndeliveredError(fault_log.describe(error)) from None
