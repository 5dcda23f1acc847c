"""Ways to reach the person from the agent's machine, with no listener.

One module per channel. Its `CHANNEL` is an Outlet, made as `CHANNEL(settings, event)`. An empty
handle from `show` says that there is nothing to withdraw, and so lets the courier end.
"""

from ..common import fault_log
from ..core.errors import TailbellError, UndeliveredError
from ..core.events import Event, Origin
from ..core.notices import Notice
from ..core.outlet import Banner, Outlet
from ..core.settings import CHANNELS, Settings
from ..core.wording import Wording, tag

THIRD_PARTIES = ("ntfy", "telegram", "slack", "discord", "feishu")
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


def banner_for(name: str, settings: Settings, notice: Notice) -> Banner:
    return Wording(settings).banner(redacted(notice) if name in THIRD_PARTIES else notice)


def deliver_once(name: str, settings: Settings, notice: Notice) -> None:
    """Sends at once, whatever the filters say, and with no second try. Raises UndeliveredError."""
    origin = {field: value for field, value in vars(notice).items() if field in Origin.__annotations__}
    try:
        load(name, settings, Event(id=notice.id, **origin)).show(banner_for(name, settings, notice))
    except Exception as error:
        fault_log.note(name, error)
        raise UndeliveredError(fault_log.describe(error)) from None
