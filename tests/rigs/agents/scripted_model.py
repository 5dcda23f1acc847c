"""A model whose replies a test writes, served in a network namespace that has nothing but loopback.

"RUN:name" in a prompt picks a script, and the number of replies since then picks its step. The server
runs in the test's own process, so a test can hold a reply back until it has looked at the screen.
"""

import json
import os
import re
import socket
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.rigs import programs

REPLY = "All set."
# Runs in the namespace: hands a listening socket out, and keeps the namespace until it is killed.
_KEEPER = """
import os, signal, socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
listening = socket.create_server(("127.0.0.1", 0))
socket.send_fds(socket.socket(fileno=0), [b"%d" % os.getpid()], [listening.fileno()])
signal.pause()
"""


@dataclass
class Step:
    """One reply: tool calls, an HTTP error, or else text."""

    text: str = REPLY
    calls: list = field(default_factory=list)  # of (name, arguments)
    status: int = 200
    seconds: float = 0.0
    held: bool = False  # until `release`
    asked: threading.Event = field(default_factory=threading.Event)
    _released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self._released.set()

    def wait(self):
        self.asked.set()
        time.sleep(self.seconds)
        if self.held:
            self._released.wait(600)


def call(tool, /, **arguments):
    return Step(calls=[(tool, arguments)])


class ScriptedModel:
    """Each API is a subclass, with `instructions`, `conversation`, and `stream` or `body`."""

    def __init__(self, machine, scripts=None):
        self.scripts, self.requests = dict(scripts or {}), []
        self._repeatable = set(self.scripts)  # a test's own script goes on when a goal repeats its name
        # For what an agent asks beside the conversation: words in such a request, and an iterator of replies.
        self.side_replies = {}
        is_root = os.geteuid() == 0
        unshare = (programs.debian("unshare", "util-linux"), "-n" if is_root else "-rn")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = (*unshare, sys.executable, "-c", _KEEPER, programs.debian("ip", "iproute2"))
            keeper = machine.start(*command, stdin=theirs)
            ours.settimeout(60)
            pid, descriptors, *_ = socket.recv_fds(ours, 20, 1)  # its pid as the machine sees it
            listening = socket.socket(fileno=descriptors[0])
        as_user = () if is_root else ("-U", "--preserve-credentials")
        # What to put before a command so that it reaches this model, and nothing else.
        self.enter = (programs.debian("nsenter", "util-linux"), "-n", *as_user, "-t", pid.decode())
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"
        threading.Thread(target=self._serve, args=(listening, keeper), daemon=True).start()

    def script(self, *steps):
        """Returns the prompt that makes the model take these steps. After the last it says REPLY."""
        name = f"script{len(self.scripts)}"
        self.scripts[name] = steps
        return f"RUN:{name}"

    def instructions(self, request):
        """The part of a request that tells a side request from a turn of the conversation."""
        raise NotImplementedError

    def conversation(self, request):
        """The request's messages, each as its role and its text."""
        raise NotImplementedError

    def stream(self, step, request):
        """The server-sent events that say `step`."""
        raise NotImplementedError

    def body(self, step, request, path):
        """The reply's content type and content."""
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.stream(step, request))
        return "text/event-stream", "".join(events)

    def next_step(self, request):
        instructions = json.dumps(self.instructions(request))
        for words, side_steps in self.side_replies.items():
            if words in instructions:
                return next(side_steps, Step())
        steps, replies = (), 0
        for role, text in self.conversation(request):
            names = [name for name in re.findall(r"RUN:(\w+)", text) if name in self.scripts]
            if role == "assistant":
                replies += 1
            elif names and (names[-1] in self._repeatable or self.scripts[names[-1]] is not steps):
                steps, replies = self.scripts[names[-1]], 0
        return steps[replies] if replies < len(steps) else Step()

    def _serve(self, listening, keeper):
        with ThreadingHTTPServer(listening.getsockname(), _Handler, bind_and_activate=False) as server:
            server.socket.close()
            server.socket, server.model, server.timeout = listening, self, 1
            server.handle_error = lambda *_: None  # an agent hangs up when it is interrupted
            while keeper.poll() is None:
                server.handle_request()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self._reply(200, "application/json", '{"input_tokens": 1}')
        model.requests.append(request)
        step = model.next_step(request)
        step.wait()
        if step.status != 200:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "scripted"}}
            return self._reply(step.status, "application/json", json.dumps(error))
        return self._reply(200, *model.body(step, request, self.path))

    def _reply(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body.encode())
