"""Runs a command beside a scripted model on loopback: model_api.py COMMAND...

It is started in a network namespace of its own, so its port is always free. It speaks OpenAI's
Responses and chat APIs and Gemini's. The last "RUN:name" that the user wrote picks what it does,
and once a tool has reported it answers with REPLY.
"""

import json
import re
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8099
URL = f"http://127.0.0.1:{PORT}"
REPLY = "All set."
COMMAND = "touch made.txt"

_SLOW_SECONDS = 120  # for a turn to be interrupted in
_OPTIONS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
_QUESTION = {"header": "Colour", "question": "Which colour?", "options": _OPTIONS}
_FORM = {"properties": {"colour": {"type": "string", "enum": ["Red", "Blue"]}}}
_CHILD = {"description": "child", "prompt": "RUN:remove"}
_SPAWN = """async function main() {
  await tools.agents.spawn({name: "child", instructions: "Help.", message: "RUN:touch"})
}"""
_SUBMIT = ("submit_and_exit", "", {"summary": f"{REPLY} {REPLY}", "verified": True})  # how a headless Cline must end


def _shell(command):
    described = {"command": command, "description": "Make a file"}
    escalated = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"}
    return [
        ("run_shell_command", "", described),
        ("bash", "", described),
        ("exec_command", "", escalated),
        ("shell", "workdir", {"command": command}),
        ("Bash", "", described),
        ("run_terminal_command", "", described),
        ("run_commands", "", {"commands": [command]}),
    ]


# For each script: a tool, a word in its schema where agents share the name, and its arguments.
_CALLS = {
    "touch": _shell(COMMAND),
    "long": _shell(f"{COMMAND} &&\n  echo {'word ' * 60}"),
    "remove": _shell(f"rm -f old.txt; {COMMAND}"),
    "bulky": [("exec_command", "", {"cmd": f"true # {'x' * 70_000}"})],
    "ask": [
        ("request_user_input", "", {"questions": [_QUESTION | {"id": "colour"}]}),
        ("ask_user_question", "multiSelect", {"questions": [_QUESTION | {"multiSelect": False}]}),
        ("ask_user_question", "", {"questions": [_QUESTION]}),
        ("AskUserQuestion", "", {"questions": [_QUESTION]}),
        ("ask_question", "", {"question": "Which colour?", "options": ["Red", "Blue"]}),
        ("question", "", {"questions": [_QUESTION]}),
        ("ask_user", "requestedSchema", {"message": "Which colour?", "requestedSchema": _FORM}),
        ("ask_user", "questions", {"questions": [_QUESTION | {"type": "choice"}]}),
    ],
    "background": [
        ("subagent", "", _CHILD | {"agent": "general", "background": True}),
        ("Agent", "", _CHILD | {"run_in_background": True}),
        ("spawn_subagent", "", _CHILD),
    ],
    "child": [
        ("invoke_agent", "", {"agent_name": "generalist", "prompt": _CHILD["prompt"]}),
        ("agent", "", _CHILD | {"subagent_type": "general-purpose", "run_in_background": False}),
        ("subagent", "", _CHILD | {"agent": "general"}),
        ("Agent", "", _CHILD),
        ("run_typescript", "", {"code": _SPAWN}),
        ("spawn_subagent", "", _CHILD | {"background": False}),
        ("spawn_agent", "systemPrompt", {"systemPrompt": "Help.", "task": _CHILD["prompt"]}),
        ("task", "subagent_type", _CHILD | {"subagent_type": "general"}),
        ("task", "", _CHILD | {"name": "child", "agent_type": "general-purpose", "mode": "sync"}),
    ],
}


def _script(request):
    """Empty once a tool has reported."""
    script = ""
    for message in request.get("input") or request.get("messages") or request.get("contents") or []:
        parts = message.get("parts", [message])
        if message.get("role") == "tool" or message.get("type") == "function_call_output":
            script = ""
        elif message.get("role") == "user":
            for part in parts:
                names = re.findall(r"RUN:(\w+)", json.dumps(part))
                script = "" if "functionResponse" in part else names[-1] if names else script
    return script


def _tools(request):
    """Each one's schema and namespace, by name."""
    return {
        tool.get("name"): (json.dumps(tool), each["name"] if "tools" in each else None)
        for each in request.get("tools") or []
        for tool in each.get("functionDeclarations") or each.get("tools") or [each.get("function", each)]
    }


def _call(script, tools):
    for name, word, arguments in [*_CALLS.get(script, []), _SUBMIT]:
        if name in tools and word in tools[name][0]:
            return name, arguments, tools[name][1]
    return None


def _responses(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    if call:
        item = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": call[0], "arguments": json.dumps(call[1])}
        item |= {"namespace": call[2]} if call[2] else {}
    response = {"id": uuid.uuid4().hex, "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item | {"id": uuid.uuid4().hex}},
        {"type": "response.completed", "response": response},
    ]


def _chat(call, key):
    message = {"role": "assistant", "content": REPLY}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        calls = [{"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    choice = {"index": 0, key: message, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    kind = "chat.completion.chunk" if key == "delta" else "chat.completion"
    return {"id": uuid.uuid4().hex, "object": kind, "created": 1, "model": "mock", "choices": [choice], "usage": usage}


def _gemini(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": REPLY}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage, "totalTokens": 2}


class _Handler(BaseHTTPRequestHandler):
    has_failed = False

    def log_message(self, *_):
        pass

    def _reply(self, body, status=200, content_type="application/json"):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def _fail(self, status):
        type_ = "api_error" if status >= 500 else "invalid_request_error"
        self._reply(json.dumps({"error": {"code": status, "message": "scripted", "type": type_}}), status)

    def do_GET(self):
        self._reply(json.dumps({"object": "list", "data": [{"id": "mock", "object": "model"}], "models": []}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        tools = _tools(request)
        script = _script(request) if tools else ""
        if script == "error":
            return self._fail(400)
        if script == "slow":
            time.sleep(_SLOW_SECONDS)
        if script == "flaky" and not _Handler.has_failed:
            _Handler.has_failed = True
            return self._fail(500)
        call, streams = _call(script, tools), request.get("stream") or "stream" in self.path
        if "/chat/" in self.path:
            chunks = [json.dumps(_chat(call, "delta" if streams else "message")), "[DONE]"]
        else:
            chunks = list(map(json.dumps, _responses(call) if "/responses" in self.path else [_gemini(call)]))
        if not streams:
            return self._reply(chunks[0])
        return self._reply("".join(f"data: {chunk}\n\n" for chunk in chunks), content_type="text/event-stream")


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), _Handler)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[1:], check=False).returncode)
