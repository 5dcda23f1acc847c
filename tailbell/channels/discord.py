"""A Discord webhook. An answered prompt is deleted; other messages stay, as a chat's record."""

import contextlib
import os
import re
import time
import urllib.parse

from ..common import home
from ..core import events
from ..core.errors import UndeliveredError
from ..core.outlet import Banner
from .web import Reply
from .webhook import Webhook

_MARKUP = re.compile(r"[\\*_~`|<>\[\]@]|:(?=\S)|^[#-]|(?<=\d)\.(?= )")
_SUPPRESS_EMBEDS = 1 << 2
_GONE_SECONDS = 24 * 3600.0  # then it is tried once more, since a proxy may have made the 404 up


class Discord(Webhook):
    service = "Discord"

    def check(self) -> "str | None":
        """Refuses a bad address, and a webhook that was found deleted: Discord bans those who go on using one."""
        with contextlib.suppress(OSError):
            if abs(time.time() - os.stat(self._gone_marker()).st_mtime) < _GONE_SECONDS:
                return self._gone()
        return super().check()

    def withdraw(self, handle: str) -> None:
        reply = self._web.request("DELETE", self._address(f"/messages/{handle}"))
        if reply.status not in (200, 204, 404):
            raise self._refusal(reply)

    def _post(self, banner: Banner) -> str:
        title, body = (_MARKUP.sub(r"\\\g<0>", line) for line in (banner.title, banner.body))
        message = {"content": f"**{title}**\n{body}", "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}
        # Without `wait` it answers 204 even if the message was not saved.
        reply = self._web.request("POST", self._address(query="wait=true"), message)
        if reply.status == 404:
            with contextlib.suppress(OSError):
                home.write(self._gone_marker(), b"\n")
            raise UndeliveredError(self._gone())
        message_id = str(reply.field("id"))
        if reply.status != 204 and not (reply.status == 200 and message_id.isdigit()):
            raise self._refusal(reply)
        return message_id if message_id.isdigit() and banner.notice.kind in events.PROMPT_KINDS else ""

    def _address(self, path: str = "", query: str = "") -> str:
        """Returns an address under the webhook's. It keeps that one's query, which may name a thread."""
        parts = urllib.parse.urlsplit(self._url)
        query = "&".join(filter(None, [parts.query, query]))
        return parts._replace(path=parts.path.rstrip("/") + path, query=query).geturl()

    def _refusal(self, reply: Reply) -> UndeliveredError:
        pause = reply.field("retry_after")
        return self._web.refusal(reply._replace(retry_after=pause) if isinstance(pause, (int, float)) else reply)

    def _gone_marker(self) -> str:
        return f"{home.OUTBOX}/discord-gone.{home.digest(self._url.encode('utf-8', 'replace'))}"

    def _gone(self) -> str:
        return f"Discord answered HTTP 404: the webhook no longer exists. Make a new one, and set {self._setting}."


CHANNEL = Discord
