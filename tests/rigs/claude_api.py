"""Runs a command beside a scripted Messages API on loopback: claude_api.py COMMAND...

It is started in a network namespace of its own. "RUN:name" in a prompt picks one of SCRIPTS, and
the number of replies since then picks the step.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _tool(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


_OPTIONS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
_QUESTION = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": _OPTIONS}
SCRIPTS = {
    "plain": [],
    "slow": [{"pause": 40}],
    "error": [{"status": 400}],
    "touch": [_tool("Bash", command="touch made.txt", description="Make a file")],
    "build": [
        _tool("Bash", command="touch made.txt && sh -c 'until [ -e go ]; do sleep 0.1; done'", description="Build")
    ],
    "ask": [_tool("AskUserQuestion", questions=[_QUESTION])],
    "big": [_tool("Write", file_path="big.txt", content="a line of text\n" * 40_000)],
}


def _step(request):
    messages = request.get("messages", []) if request.get("tools") else []
    for index, message in reversed(list(enumerate(messages))):
        names = re.findall(r"RUN:(\w+)", json.dumps(message["content"])) if message["role"] == "user" else []
        if names:
            replies = sum(each["role"] == "assistant" for each in messages[index:])
            return (SCRIPTS[names[-1]][replies:] or [{}])[0]
    return {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _reply(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self._reply(200, "application/json", '{"input_tokens": 1}')
        step = _step(request)
        time.sleep(step.get("pause", 0))
        if "status" in step:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "scripted"}}
            return self._reply(step["status"], "application/json", json.dumps(error))
        if "name" in step:
            block = step | {"id": f"toolu_{uuid.uuid4().hex}", "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}, "tool_use"
        else:
            block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "All set."}, "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        stream = {
            "message_start": {"message": message | {"model": request["model"], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }
        body = "".join(f"event: {name}\ndata: {json.dumps(data | {'type': name})}\n\n" for name, data in stream.items())
        return self._reply(200, "text/event-stream", body)


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = os.environ | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
    sys.exit(subprocess.run(sys.argv[1:], env=environment, check=False).returncode)
