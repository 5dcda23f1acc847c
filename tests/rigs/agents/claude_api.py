"""Anthropic's Messages API, with a scripted model behind it."""

import json
import uuid

from tests.rigs.agents.scripted_model import ScriptedModel, Step, call

_OPTIONS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
_QUESTION = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": _OPTIONS}


def bash(command, **options):
    return call("Bash", command=command, description="Take a step", **options)


def subagent(prompt, **options):
    return call("Agent", description="A helper", prompt=prompt, subagent_type="general-purpose", **options)


def _stock_scripts():
    return {
        "plain": [],
        "slow": [Step(seconds=40)],
        "error": [Step(status=400)],
        "touch": [bash("touch made.txt")],
        "build": [bash("touch made.txt && sh -c 'until [ -e go ]; do sleep 0.1; done'")],
        "ask": [call("AskUserQuestion", questions=[_QUESTION])],
        "big": [call("Write", file_path="big.txt", content="a line of text\n" * 40_000)],
    }


class MessagesApi(ScriptedModel):
    def __init__(self, machine):
        super().__init__(machine, _stock_scripts())

    def instructions(self, request):
        return [request.get("system"), request["messages"][-2:]]

    def conversation(self, request):
        for message in request["messages"] if request.get("tools") else []:
            content = message["content"]
            texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
            yield message["role"], " ".join(texts)

    def stream(self, step, request):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}}
        for index, (block, delta) in enumerate(_blocks(step)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop_reason = "tool_use" if step.calls else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}


def _blocks(step):
    """Each block of a reply: how it starts, and the delta that fills it."""
    for name, arguments in step.calls:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        yield block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    if not step.calls:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
