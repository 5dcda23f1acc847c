"""The real Codex with its default model and settings: the tests' own copy, with a dummy key and no network."""

import json
import time
import uuid
from itertools import repeat
from pathlib import Path

from tests.rigs import programs
from tests.rigs.agents.others import node
from tests.rigs.agents.scripted_model import ScriptedModel, Step, call
from tests.rigs.terminal import Terminal

NEWEST = programs.release("@openai/codex", "0.177.4")


def tool(name, **arguments):
    """The default model reaches most tools through a script."""
    return call("exec", source=f"text(await tools.{name}({json.dumps(arguments)}))")


def asking_shell(command, **options):
    """A command outside the sandbox, which needs approval."""
    return tool("exec_command", cmd=command, sandbox_permissions="require_escalated", justification="May I?", **options)


def subagent(name, prompt):
    return call("collaboration.spawn_agent", task_name=name, fork_turns="none", message=prompt)


class ResponsesApi(ScriptedModel):
    """OpenAI's Responses API, with a scripted model behind it."""

    def __init__(self, machine):
        super().__init__(machine)
        self.side_replies["single-line task title"] = repeat(Step(text="A title"))

    def instructions(self, request):
        return request["input"][-1]

    def conversation(self, request):
        for item in request["input"]:
            if item.get("role") == "assistant" or item.get("type") in ("function_call", "custom_tool_call"):
                yield "assistant", ""
            elif not item.get("type", "").endswith("_output"):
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
    name = "codex"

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

    def remove_sockets(self):
        """Its daemon keeps them outside the home."""
        for link in (self.machine.home / ".codex").glob("app-server-*/*.sock"):
            for suffix in ("", ".lock"):
                Path(f"{link.resolve()}{suffix}").unlink(missing_ok=True)

    def command(self, *arguments):
        return [*self.model.enter, self.program, *arguments]

    def run(self, *arguments):
        return self.machine.execute(*self.command(*arguments), env=self.env, cwd=self.project, timeout=120)

    def configure(self, line):
        """Adds a setting at the top of its config."""
        config = self.machine.home / ".codex/config.toml"
        config.write_text(f"{line}\n{config.read_text()}")

    def in_terminal(self, *arguments, env=None):
        """At the first start it trusts the hooks, as the person must."""
        must_trust = "trusted_hash" not in (self.machine.home / ".codex/config.toml").read_text()
        command, environment = self.command(*arguments), self.env | (env or {})
        terminal = _Composer(self.machine, *command, env=environment, cwd=self.project, size=(120, 45))
        if must_trust:
            terminal.shows("Hooks need review", timeout=120)
            terminal.press_slowly("2", "Enter")
        terminal.shows("· ~/heron", timeout=120)
        return terminal


class _Composer(Terminal):
    def press_slowly(self, *keys):
        """A key too soon after a dialog, or after other keys, is ignored or taken for part of a paste."""
        for key in keys:
            time.sleep(1)
            self.press(key)

    def enter(self, line):
        self.press("-l", line)
        self.shows(line[-20:])
        self.press_slowly("Enter")
