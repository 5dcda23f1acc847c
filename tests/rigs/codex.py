"""The real Codex with its default model and settings: the tests' own copy, with a dummy key and no network."""

import json
import time
import uuid

from . import programs
from .agents import node
from .scripted_model import ScriptedModel, Step, call
from .terminal import Terminal

NEWEST = "0.177.4"


def tool(name, **arguments):
    """The default model reaches most tools through a script."""
    return call("exec", source=f"text(await tools.{name}({json.dumps(arguments)}))")


def shell(command, **options):
    return tool("exec_command", cmd=command, **options)


def asking_shell(command):
    """A command that needs the person's approval."""
    return shell(command, sandbox_permissions="require_escalated", justification="May I?")


class ResponsesApi(ScriptedModel):
    """OpenAI's Responses API, with a scripted model behind it."""

    def next_step(self, request):
        names_the_session = "single-line task title" in json.dumps(request["input"][-1])
        return Step(text="A title") if names_the_session else super().next_step(request)

    def conversation(self, request):
        for item in request["input"]:
            if item.get("role") == "assistant" or item.get("type") in ("function_call", "custom_tool_call"):
                yield "assistant", ""
            else:
                yield "user", json.dumps(item)

    def stream(self, step, request):
        response = {"id": uuid.uuid4().hex, "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": _item(step) | {"id": uuid.uuid4().hex}}
        yield {"type": "response.completed", "response": response}


def _item(step):
    if not step.calls:
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    ((tool, arguments),) = step.calls
    namespace, _, name = tool.rpartition(".")
    item = {"call_id": uuid.uuid4().hex, "name": name} | ({"namespace": namespace} if namespace else {})
    if name == "exec":
        return item | {"type": "custom_tool_call", "input": arguments["source"]}
    return item | {"type": "function_call", "arguments": json.dumps(arguments)}


class Codex:
    def __init__(self, machine):
        self.machine, self.project = machine, machine.home / "heron"
        self.program = programs.npm(f"codex-{NEWEST}", f"@openai/codex@{NEWEST}") / "codex"
        for program in (programs.debian("bash"), programs.debian("git"), node(), self.program):
            machine.provide(program)
        machine.execute("git", "init", "-q", self.project)
        (machine.root / "tmp").mkdir(exist_ok=True)
        self.model = ResponsesApi(machine)
        self.env = {"MOCK_KEY": "dummy", "SHELL": str(machine.bin / "bash"), "TMPDIR": str(machine.root / "tmp")}
        machine.write(
            ".codex/config.toml",
            f"""model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_KEY"
[projects."{self.project}"]
trust_level = "trusted"
""",
        )

    def command(self, *arguments):
        return [*self.model.enter, self.program, *arguments]

    def run(self, *arguments):
        return self.machine.execute(*self.command(*arguments), env=self.env, cwd=self.project, timeout=120)

    def in_terminal(self, *arguments, env=None):
        environment = self.env | (env or {})
        terminal = Terminal(self.machine, *self.command(*arguments), env=environment, cwd=self.project, size=(120, 45))
        if "trusted_hash" not in (self.machine.home / ".codex/config.toml").read_text():
            terminal.shows("Hooks need review", timeout=120)
            for key in ("2", "Enter"):
                time.sleep(1)
                terminal.press(key)
        terminal.shows("· ~/heron", timeout=120)
        return terminal
