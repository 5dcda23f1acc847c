"""Stand-ins for Slack, Discord and Feishu on loopback, which enforce those services' documented rules."""

import base64
import hashlib
import hmac
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.rigs import programs
from tests.rigs.waiting import until

SECRET = "CANARY-42"
HANG, DROP, TRICKLE = "hang", "drop", "trickle"


def certify_localhost(machine):
    """A self-signed certificate, and its key."""
    certificate, key = machine.root / "certificate.pem", machine.root / "key.pem"
    request = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost")
    machine.execute(programs.debian("openssl"), *request, "-keyout", key, "-out", certificate)
    return certificate, key


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    at: float


class Service:
    """Answers from `script` first, one entry a request, and then by its rules."""

    def __init__(self, tls=None):
        self.requests, self.messages, self.script = [], [], []
        self.released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service, self._server.handle_error = self, lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"http{'s' * bool(tls)}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/hooks/{SECRET}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def settings(self):
        return {"channels": self.name, f"{self.name}_webhook": self.url}

    def received(self, text=""):
        """Waits for a message that holds `text`."""
        return until(lambda: [each for each in self.messages if text in each], 30, lambda: self.requests)[-1]

    def answer(self, request):
        try:
            assert request.method == "POST"
            assert urlsplit(request.target).path == urlsplit(self.url).path
            assert request.headers["Content-Type"].startswith("application/json")
            return self.take(json.loads(request.body), request)
        except (AssertionError, KeyError, ValueError):
            return self.BAD_REQUEST


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        service, body = self.server.service, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body, time.monotonic())
        service.requests.append(request)
        answer = service.script.pop(0) if service.script else service.answer(request)
        if answer == HANG:
            service.released.wait()
        elif answer == TRICKLE:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not service.released.wait(0.05):
                self.wfile.write(b"z")
        elif answer != DROP:
            status, content, *headers = answer
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", len(data))]:
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_PUT = do_DELETE = do_CONNECT = do_POST  # noqa: N815


class Slack(Service):
    name = "slack"
    BAD_REQUEST = (400, "invalid_payload")
    REFUSAL = (410, "channel_is_archived"), "archived"
    TOO_FAST = (429, "rate_limited", ("Retry-After", 2))

    def take(self, message, request):
        text = message["text"]
        assert 0 < len(text) <= 40_000
        text = re.sub(r"<[^>]*>" + (r"|\*.+?\*" if message.get("mrkdwn", True) else ""), "[MARKUP]", text)
        self.messages.append(text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        return 200, "ok"


class Discord(Service):
    name = "discord"
    BAD_REQUEST = (400, {"code": 50035, "message": "Invalid Form Body"})
    REFUSAL = (404, {"code": 10015, "message": "Unknown Webhook"}), "no longer exists"
    TOO_FAST = (429, {"message": "You are being rate limited.", "retry_after": 2.0, "global": False})

    def answer(self, request):
        if request.headers["User-Agent"].startswith("Python-urllib"):
            return 403, "error code: 1010"
        if request.method == "DELETE":
            self.messages[int(urlsplit(request.target).path.rpartition("/messages/")[2])] = "[DELETED]"
            return 204, ""
        return super().answer(request)

    def take(self, message, request):
        assert 0 < len(message["content"]) <= 2000
        assert message["allowed_mentions"] == {"parse": []}
        text = re.sub(r"\A\*\*(.*)\*\*$", r"\1", message["content"], flags=re.MULTILINE)
        self.messages.append(re.sub(r"\\(\W|_)|[*_~`|<\[]", lambda found: found[1] or "[MARKUP]", text))
        waits = parse_qs(urlsplit(request.target).query).get("wait") == ["true"]
        return (200, {"id": str(len(self.messages) - 1)}) if waits else (204, "")


class Feishu(Service):
    name = "feishu"
    BAD_REQUEST = (200, {"code": 9499, "msg": "Bad Request"})
    REFUSAL = (200, {"code": 19024, "msg": "Key Words Not Found"}), "keyword"
    TOO_FAST = (200, {"code": 11232, "msg": "frequency limited"})

    def take(self, message, request):
        assert len(request.body) <= 20 * 1024
        assert message["msg_type"] == "text"
        text = re.sub(r"</?(at|b)\b|\*\*|\]\(", "[MARKUP]", message["content"]["text"])
        self.messages.append(text.replace("\u200b", ""))
        return 200, {"code": 0, "msg": "success"}


class SignedFeishu(Feishu):
    @property
    def settings(self):
        return super().settings | {"feishu_secret": SECRET + "-key"}

    def take(self, message, request):
        timestamp = message.get("timestamp", "0")
        digest = hmac.digest(f"{timestamp}\n{SECRET}-key".encode(), b"", hashlib.sha256)
        if abs(int(timestamp) - time.time()) > 3600 or base64.b64decode(message["sign"]) != digest:
            return 200, {"code": 19021, "msg": "sign match fail or timestamp is not within one hour from current time"}
        return super().take(message, request)
