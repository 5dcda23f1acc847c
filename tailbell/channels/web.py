"""HTTP for the channels. It follows no redirect, and its errors quote neither an address nor a reply."""

import contextlib
import http.client
import json
import os
import queue
import socket
import sys
import threading
import urllib.error
import urllib.parse
import urllib.request
from typing import Any, Callable, NamedTuple

from .. import __version__
from ..core.errors import PassingError, UndeliveredError
from ..core.records import from_json
from ..core.settings import Settings
from . import UnansweredError, slips, writing

_MAX_REPLY_BYTES = 64 * 1024
_LEEWAY_SECONDS = 2.0  # so that a socket's own timeout, which says more, comes first
_MACOS_ROOTS = "/etc/ssl/cert.pem"
_USER_AGENT = f"tailbell/{__version__}"  # Discord refuses urllib's


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float

    def field(self, name: str) -> Any:
        return (from_json(self.body) or {}).get(name)


def address_problem(setting: str, url: str) -> "str | None":
    if not url:
        return f"{setting} is not set. Set it in ~/.tailbell/config"
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        is_plain = all("!" <= char <= "~" for char in url) and "@" not in parts.netloc
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return None
    return f"{setting} must be an address that starts with https:// or http://, with no space or password in it"


class _KeepStatus(urllib.request.HTTPErrorProcessor):
    """Hands back every reply as it is. urllib follows redirects only from here."""

    def http_response(self, request: object, response: Any) -> Any:
        return response

    https_response = http_response


class _Request(urllib.request.Request):
    on_connected: "Callable[[], None] | None" = None  # called before a byte of it is written, and may raise


def _reporting_connections(do_open: Any) -> Any:
    """Wraps a handler's `do_open`, so that it calls each request's `on_connected`."""

    def open_and_report(connection_class: Any, request: _Request, **options: Any) -> Any:
        def new_connection(host: str, **options: Any) -> Any:
            connection = connection_class(host, **options)
            connect = connection.connect

            def connect_and_report() -> None:
                connect()  # with a proxy's tunnel, and TLS
                if request.on_connected:
                    request.on_connected()

            connection.connect = connect_and_report
            return connection

        return do_open(new_connection, request, **options)

    return open_and_report


def _find_roots() -> None:
    """Gives python.org's Python the Mac's certificate authorities, since it comes with none."""
    if sys.platform == "darwin":
        import ssl

        own = ssl.get_default_verify_paths()
        if not (own.cafile or own.capath):
            os.environ.setdefault("SSL_CERT_FILE", _MACOS_ROOTS)


class Web:
    def __init__(self, service: str, settings: Settings, *handlers: urllib.request.BaseHandler) -> None:
        """Prepares requests to one service. With `handlers`, which then make the connections, no proxy is used."""
        _find_roots()
        self._service, self._timeout = service, settings.http_timeout
        self.obstacle = slips.obstacle(service.lower(), settings)  # why it sends nothing
        proxy = settings.http_proxy
        proxies = {"http": proxy, "https": proxy} if proxy else urllib.request.getproxies_environment()
        self._opener = urllib.request.build_opener(
            _KeepStatus, urllib.request.ProxyHandler({} if handlers else proxies), *handlers
        )
        for handler in vars(self._opener)["handlers"]:
            if hasattr(handler, "do_open"):
                handler.do_open = _reporting_connections(handler.do_open)

    def request(self, method: str, url: str, content: object = None, token: str = "") -> Reply:
        """Sends `content` as JSON. In a thread, since no socket's timeout covers DNS or a reply that trickles."""
        outcomes: "queue.Queue[Reply | Exception]" = queue.Queue()
        first = threading.Lock()  # goes to the connection or to the deadline, whichever comes first
        callback = writing.current_callback()

        def on_connected() -> None:
            if not first.acquire(blocking=False):
                raise TimeoutError
            if callback:
                callback()

        def exchange() -> None:
            try:
                request = self._prepare(method, url, content, token)
                request.on_connected = on_connected
                with self._opener.open(request, timeout=self._timeout) as response:
                    outcomes.put(self.read(response))
            except Exception as error:
                outcomes.put(error)

        try:
            threading.Thread(target=exchange, daemon=True).start()
        except RuntimeError:
            raise PassingError("you are at this node's limit on processes") from None
        try:
            outcome = outcomes.get(timeout=self._timeout + _LEEWAY_SECONDS)
        except queue.Empty:
            is_unwritten = first.acquire(blocking=False)
            outcome = urllib.error.URLError(TimeoutError(0, "timed out")) if is_unwritten else TimeoutError()
        if isinstance(outcome, Exception):
            raise self.failure(outcome)
        return outcome

    def stream(self, url: str, token: str, silent_seconds: float) -> http.client.HTTPResponse:
        """Opens a reply to read bit by bit, which may be silent for that many seconds at a time."""
        try:
            request = self._prepare("GET", url, None, token)
            response: http.client.HTTPResponse = self._opener.open(request, timeout=silent_seconds)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self.failure(error) from None
        return response

    @staticmethod
    def read(response: http.client.HTTPResponse) -> Reply:
        pause = response.headers.get("Retry-After", "")
        is_number = pause.replace(".", "", 1).isdecimal()
        return Reply(response.status, response.read(_MAX_REPLY_BYTES), float(pause) if is_number else 0.0)

    def refusal(self, reply: Reply, explanation: str = "") -> UndeliveredError:
        said = f"{self._service} answered HTTP {reply.status}"
        if explanation:
            return UndeliveredError(f"{said}: {explanation}")
        if reply.status in (408, 429) or reply.status >= 500:
            return PassingError(said, reply.retry_after)
        if 300 <= reply.status < 400:
            return UndeliveredError(f"{said}, a redirect, which is never followed. Set the final address.")
        if reply.status == 407:
            return UndeliveredError("the proxy wants a login. Put it in TAILBELL_HTTP_PROXY.")
        return UndeliveredError(f"{said}, and did not take the message. Check its address in ~/.tailbell/config.")

    def failure(self, error: Exception) -> UndeliveredError:
        if isinstance(error, UndeliveredError):
            return error
        # Before Python 3.10 the two timeouts are distinct classes.
        if isinstance(error, (socket.timeout, TimeoutError)):
            return UnansweredError(f"{self._service} did not answer in time")
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if type(cause).__module__ == "ssl" and "CERTIFICATE" in str(cause):
            return UndeliveredError(f"{self._service}'s certificate is not trusted. Name its CA in SSL_CERT_FILE.")
        if isinstance(error, ValueError) or isinstance(cause, str):
            return UndeliveredError(f"{self._service}'s address, token or proxy cannot be used. Check the settings.")
        why = getattr(cause, "strerror", None) or type(cause).__name__
        hint = "If this machine needs a proxy, set TAILBELL_HTTP_PROXY."
        return PassingError(f"{self._service} could not be reached ({why}). {hint}")

    def _prepare(self, method: str, url: str, content: object, token: str) -> _Request:
        if self.obstacle:
            raise UndeliveredError(self.obstacle)
        data = None if content is None else json.dumps(content, ensure_ascii=False).encode("utf-8", "replace")
        request = _Request(url, data, {"User-Agent": _USER_AGENT}, method=method)
        if data:
            request.add_header("Content-Type", "application/json; charset=utf-8")
        if token:
            request.add_header("Authorization", "Bearer " + token)
        return request
