"""One topic on an ntfy server."""

import http.client
import re
import urllib.request
from typing import Any, Iterator

from ...common import home
from ...core.errors import PassingError, UndeliveredError
from ...core.records import from_json
from ...core.settings import Settings
from ..web import Reply, Web, address_problem

NAME = re.compile(r"[-_A-Za-z0-9]{1,64}\Z")  # of a topic, or of a message to update
_UNOBTRUSIVE = 1  # the priority that neither sounds nor lights the screen
_TOO_MANY_REQUESTS, _REFILL_SECONDS = 42901, 6.0  # it allows one more every 5 s, and sends no Retry-After
_SPENT_SECONDS = 600.0  # for a limit such as the day's: ntfy bans those who keep asking
_LIMIT = (
    "its limit is used up. The limit is per IP address, so all on a login node share it. "
    "Use a paid account's token, or your own server."
)
_MAX_LINE_BYTES = 64 * 1024
_SILENCE_SECONDS = 120.0  # the server sends a keepalive every 45 s by default


def sequence_id(notice_id: str) -> str:
    return notice_id if NAME.match(notice_id) else home.digest(notice_id.encode("utf-8", "replace"))


class Topic:
    def __init__(
        self, settings: Settings, name: str, token: str, setting: str, *handlers: urllib.request.BaseHandler
    ) -> None:
        """Names a topic. `setting` is how the settings for its name and token start, such as TAILBELL_NTFY."""
        self._server, self._name, self._token, self._setting = settings.ntfy_server.rstrip("/"), name, token, setting
        self._clears, self._web = settings.ntfy_clear, Web("ntfy", settings, *handlers)
        self.url = f"{self._server}/{name}"

    def problem(self) -> "str | None":
        if self._web.obstacle:
            return self._web.obstacle
        if not self._name:
            return f"{self._setting}_TOPIC is not set. Run: tailbell phone"
        if not NAME.match(self._name):
            return f"{self._setting}_TOPIC must be a name of up to 64 letters, digits, - and _, and not an address"
        return address_problem("TAILBELL_NTFY_SERVER", self._server)

    def publish(self, **message: object) -> None:
        reply = self._request("POST", self._server + "/", dict(message, topic=self._name))
        if reply.status != 200 or not reply.field("id"):
            raise self._refusal(reply)

    def withdraw(self, sequence: str, title: str, note: str) -> None:
        """Takes back the push with that sequence id and title: by a clear if that is allowed, else by `note`, silently.

        The iPhone's app removes nothing, and lists each clear as a blank row. Other apps put the note
        in the push's place.
        """
        if self._clears:
            self._clear(sequence)
        else:
            self.publish(title=note, message=title or note, priority=_UNOBTRUSIVE, sequence_id=sequence)

    def _clear(self, sequence: str) -> None:
        reply = self._request("PUT", f"{self.url}/{sequence}/clear")
        if reply.status not in (200, 404):  # before 2.16 a server cannot clear
            raise self._refusal(reply)

    def is_readable(self) -> bool:
        reply = self._request("GET", self.url + "/auth")
        if reply.status not in (200, 403):
            raise self._refusal(reply)
        return reply.status == 200

    def stream(self) -> "Iterator[dict[str, Any]]":
        """Yields what is published from now on. The first item is the server's `open`."""
        return self._read(self.url + "/json")

    def cache(self) -> "Iterator[dict[str, Any]]":
        """Yields what the server has kept, oldest first."""
        return self._read(self.url + "/json?poll=1&since=all")

    def _read(self, url: str) -> "Iterator[dict[str, Any]]":
        self._refuse_bad_settings()
        with self._web.stream(url, self._token, _SILENCE_SECONDS) as response:
            try:
                if response.status != 200:
                    raise self._refusal(self._web.read(response))
                yield from filter(None, map(from_json, iter(lambda: response.readline(_MAX_LINE_BYTES), b"")))
            except (OSError, http.client.HTTPException) as error:
                raise self._web.failure(error) from None

    def _request(self, method: str, url: str, content: object = None) -> Reply:
        self._refuse_bad_settings()
        return self._web.request(method, url, content, self._token)

    def _refuse_bad_settings(self) -> None:
        problem = self.problem()
        if problem:
            raise UndeliveredError(problem)

    def _refusal(self, reply: Reply) -> UndeliveredError:
        explanations = {
            401: f"the token is wrong or has expired. Check {self._setting}_TOKEN.",
            403: f"the topic needs an access token that may use it. Set {self._setting}_TOKEN.",
        }
        if reply.status == 429:
            pause = _REFILL_SECONDS if reply.field("code") == _TOO_MANY_REQUESTS else _SPENT_SECONDS
            return PassingError(f"ntfy answered HTTP 429: {_LIMIT}", max(pause, reply.retry_after))
        return self._web.refusal(reply, explanations.get(reply.status, ""))


def for_notices(settings: Settings, *handlers: urllib.request.BaseHandler) -> Topic:
    return Topic(settings, settings.ntfy_topic, settings.ntfy_token, "TAILBELL_NTFY", *handlers)
