"""TAILBELL_APPRISE_URLS: the listener sends notices to any service that the apprise library knows.

Each URL is an outlet of its own, so that one that fails or hangs neither delays another nor has it
rung twice. The library costs some 30 MB, so it is imported only for a URL that is set.
"""

import functools
import logging
import re
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ... import channels
from ...common import home
from ...core import events
from ...core.errors import PassingError, UndeliveredError
from ...core.notices import Notice
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ...host.doctor.findings import Finding, broken, ok, timed

if TYPE_CHECKING:
    from apprise import NotifyBase

NAME = "apprise"
_BETWEEN_URLS = re.compile(r"[\s,;]+(?=[\w+.-]+://)")  # a URL may have commas of its own
_MENTION = re.compile(r"(?<!\w)@(?=\w)|<(?=[!@#])")  # as in @everyone and <!channel>
_TYPES = {events.DONE: "success", events.ERROR: "failure", events.QUESTION: "warning", events.PERMISSION: "warning"}


def urls(settings: Settings) -> dict[str, str]:
    """Returns each URL by its outlet's name, such as "apprise pover-3fa9c1"."""
    each_url = filter(None, _BETWEEN_URLS.split(settings.apprise_urls.strip(" ,;")))
    return {_outlet_name(url): url for url in each_url}


@functools.cache
def _outlet_name(url: str) -> str:
    """Names a URL wherever it stands in the list. The history keeps the name, so its digest is keyed."""
    scheme = re.match(r"[a-z0-9]{1,20}(?=://)", url)
    try:
        digest = home.digest(url.encode("utf-8", "replace"))
    except OSError:  # a full home with no key yet: the name holds for this run
        digest = home.new_id()
    return f"{NAME} {scheme[0] if scheme else 'url'}-{digest[:6]}"


def examine(settings: Settings, test: Notice | None) -> Iterator[Finding]:
    """Checks each URL for `doctor`, and sends it `test` if there is one."""
    for name in urls(settings):
        service = AppriseService(name, settings)
        problem = service.check()
        yield broken(name, problem) if problem else ok(name, "set up")
        if test and not problem:
            banner = channels.banner_for(NAME, settings, test)
            yield timed(f"test {name}", "accepted", functools.partial(service.show, banner))


class AppriseService(Outlet):
    """One service that apprise knows.

    It cannot take a message back. Its errors quote neither the URL nor anything that the library says.
    """

    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._settings = name, settings

    def check(self) -> str | None:
        try:
            self._service()
        except UndeliveredError as error:
            return str(error)
        return None

    def show(self, banner: Banner) -> str:
        service = self._service()
        import apprise

        title, body = (_MENTION.sub("\\g<0>\u200b", line) for line in (banner.title, banner.body or banner.title))
        kind, began = _TYPES.get(banner.notice.kind, "info"), time.monotonic()
        limit = self._settings.http_timeout
        with apprise.Apprise(service).notify(body, title, kind, body_format="text", timeout=limit) as result:
            if result:
                return ""
        # The library does not say why. A try that took this long may have arrived.
        if time.monotonic() - began >= min(limit, service.socket_read_timeout):
            raise channels.UnansweredError(f"{service.service_name} did not answer in time")
        failure = f"{service.service_name} did not take the message. Check its URL in TAILBELL_APPRISE_URLS."
        # Of several recipients some may have it, and must not get it again.
        raise PassingError(failure) if len(service) == 1 else UndeliveredError(failure)

    def _service(self) -> "NotifyBase":
        service = _instantiate(urls(self._settings).get(self._name, ""))
        if service is None:
            raise UndeliveredError(f"the URL for {self._name} is none that apprise knows. Check TAILBELL_APPRISE_URLS.")
        return service


@functools.lru_cache(maxsize=32)
def _instantiate(url: str) -> "NotifyBase | None":
    """Makes a service once, since it remembers its login and its rate limit."""
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).propagate = False  # their warnings quote URLs and replies
    try:
        import apprise
    except ImportError:
        fix = f"Install tailbell[apprise], or run: {sys.executable} -m pip install apprise"
        raise UndeliveredError(f"TAILBELL_APPRISE_URLS needs apprise. {fix}") from None
    # With no icon's address, the service and the phone have nothing to fetch from elsewhere.
    asset = apprise.AppriseAsset(
        app_id="tailbell", app_desc="tailbell", app_url="", image_url_mask="", image_url_logo="", http_redirects=False
    )
    return apprise.Apprise.instantiate(url, asset=asset)
