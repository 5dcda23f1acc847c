"""The real agents other than Claude Code: the tests' own copies, with dummy keys, a scripted model and no network."""

import contextlib
import json
import os
import sys
import time

import psutil

from tests.rigs import programs
from tests.rigs.agents import model_api
from tests.rigs.terminal import Terminal

_V1 = model_api.URL + "/v1"
_NO_PHONING_HOME = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}


def node():
    return programs.npm("node-22.24.0", "node@22.24.0") / "node"


def command_lines(machine):
    found = []
    for process in machine.processes():
        with contextlib.suppress(psutil.Error):
            found.append(" ".join(process.cmdline()))
    return found


def node24():
    return programs.conda("nodejs-24.16", "nodejs=24.16") / "bin/node"


class RealAgent:
    name = package = version = label = ""
    ready = ""  # on its screen once it takes a prompt
    asks = ""  # and while it asks for permission
    arguments = headless = ()
    quits, interrupts = "/exit", ("Escape",)
    allows, refuses = "Enter", ("Escape",)
    picks = ("Enter",)  # the first choice of a question
    node = staticmethod(node)
    env = {}
    output = ""  # of its latest headless run

    def __init__(self, machine):
        self.machine, self.project = machine, machine.home / "heron"
        self.program = self.fetch()
        for program in (
            programs.debian("ip", "iproute2"),
            programs.debian("bash"),
            programs.debian("git"),
            self.node(),
        ):
            machine.provide(program)
        machine.execute("git", "init", "-q", self.project)
        (machine.root / "tmp").mkdir()
        self.env = self.env | {"SHELL": str(machine.bin / "bash"), "TMPDIR": str(machine.root / "tmp")}
        self.configure()

    def fetch(self):
        version = programs.release(self.package, self.version)
        return programs.npm(f"{self.name}-{version}", f"{self.package}@{version}", node=self.node()) / self.name

    def configure(self):
        raise NotImplementedError

    def command(self, *arguments):
        unshare = [programs.debian("unshare", "util-linux"), "-n" if os.geteuid() == 0 else "-rn"]
        return [*unshare, sys.executable, model_api.__file__, self.program, *self.arguments, *arguments]

    def run(self, prompt):
        done = self.machine.execute(*self.command(*self.headless, prompt), env=self.env, cwd=self.project, timeout=180)
        self.output = done.stdout + done.stderr
        return done

    def start(self, *arguments):
        self.terminal = Terminal(
            self.machine, *self.command(*arguments), env=self.env, cwd=self.project, size=(120, 45)
        )
        self.greet()
        self.terminal.shows(self.ready, timeout=180)
        return self

    def greet(self):
        """Answers what it asks at its first start."""

    def press(self, *keys):
        for key in keys:
            time.sleep(1)  # a key too soon after a dialog, or after other keys, is ignored or taken for a paste
            self.terminal.press(key)

    def say(self, prompt):
        time.sleep(1)
        self.terminal.press("-l", prompt)
        self.terminal.shows(prompt)
        self.press("Enter")


class Codex(RealAgent):
    name, package, version, label = "codex", "@openai/codex", "0.177.4", "Codex"
    quits = "/quit"
    ready, asks, headless = "Ask Codex", "Would you like to run", ("exec",)
    env = {"MOCK_KEY": "dummy"}

    def configure(self):
        self.machine.write(
            ".codex/config.toml",
            f"""model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{_V1}"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."{self.project}"]
trust_level = "trusted"
""",
        )

    def greet(self):
        self.terminal.shows("Hooks need review", timeout=180)
        self.press("2", "Enter")


class Gemini(RealAgent):
    name, package, version, label = "gemini", "@google/gemini-cli", "0.72.0", "Gemini CLI"
    quits = "/quit"
    ready, asks, headless = "Type your message", "Allow once", ("-p",)
    arguments = ("-m", "gemini-2.5-flash")
    env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model_api.URL}

    def configure(self):
        settings = _NO_PHONING_HOME | {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        self.machine.write(".gemini/settings.json", "// mine\n" + json.dumps(settings, indent=2))
        self.machine.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))


class Qwen(RealAgent):
    name, package, version, label = "qwen", "@qwen-code/qwen-code", "0.24.4", "Qwen Code"
    quits = "/quit"
    ready, asks, headless = "Type your message", "allow once", ("-p",)
    env = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": _V1, "OPENAI_MODEL": "mock"}

    def configure(self):
        settings = {"security": {"auth": {"selectedType": "openai"}}, "tools": {"approvalMode": "default"}}
        settings["permissions"] = {"allow": ["agent"]}
        self.machine.write(".qwen/settings.json", "// mine\n" + json.dumps(_NO_PHONING_HOME | settings, indent=2))


class Copilot(RealAgent):
    name, package, version, label = "copilot", "@github/copilot", "1.0.102", "Copilot CLI"
    ready, asks, headless = "commands", "Do you want to run", ("-p",)
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "mock",
        "COPILOT_PROVIDER_BASE_URL": _V1,
        "COPILOT_PROVIDER_API_KEY": "dummy",
    }

    def configure(self):
        (self.machine.home / ".copilot").mkdir()

    def greet(self):
        self.terminal.shows("Do you trust", timeout=180)
        self.press("Enter")


class OpenCode(RealAgent):
    name, package, version, label = "opencode", "opencode-ai", "1.19.5", "OpenCode"
    ready, asks, headless = "Ask anything", "Allow once", ("run",)
    interrupts = ("Escape", "Escape")
    env = {
        f"OPENCODE_DISABLE_{part}": "1" for part in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }
    env |= {"npm_config_offline": "true"}

    def configure(self):
        options, models = {"baseURL": _V1, "apiKey": "dummy"}, {"mock": {"tool_call": True}}
        provider = {"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}}
        settings = {"model": "mock/mock", "share": "disabled", "permission": {"bash": "ask"}, "provider": provider}
        self.machine.write(f".config/{self.name}/{self.name}.json", json.dumps(settings))


class OpenCode2(OpenCode):
    package, version = "@opencode/cli", "2.2.5"


class Kilo(OpenCode):
    name, package, version, label = "kilo", "@kilocode/cli", "7.7.7", "Kilo"
    refuses = ("Escape", "Enter")
    env = {name.replace("OPENCODE", "KILO"): value for name, value in OpenCode.env.items()}


_ASKS_BEFORE_EACH_TOOL = """export default (pi) => pi.on("tool_call", async (event, context) => {
  if (context.hasUI && !(await context.ui.confirm("Allow it?", event.input.command))) return { block: true }
})"""


class Pi(RealAgent):
    name, package, version, label = "pi", "@earendil-works/pi-coding-agent", "1.11.0", "Pi"
    ready, asks, headless, quits = "(auto)", "Allow it?", ("-p",), "/quit"
    env = {"PI_OFFLINE": "1"}
    node = staticmethod(node24)

    def configure(self):
        provider = {"baseUrl": _V1, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]}
        self.machine.write(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        self.machine.write(".pi/agent/extensions/ask.js", _ASKS_BEFORE_EACH_TOOL)


class Kimi(RealAgent):
    name, package, version, label = "kimi", "@moonshot-ai/kimi-code", "2.11.1", "Kimi Code"
    ready, asks, headless = "context:", "Approve once", ("-p",)
    picks = ("Enter", "Enter")
    env = {
        "KIMI_MODEL_NAME": "mock",
        "KIMI_MODEL_API_KEY": "dummy",
        "KIMI_MODEL_BASE_URL": _V1,
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
    }
    node = staticmethod(node24)

    def configure(self):
        self.machine.write(".kimi-code/config.toml", "# mine\ntelemetry = false")

    def greet(self):
        self.terminal.shows("Trust this project?", timeout=180)
        self.press("Enter")


class Vibe(RealAgent):
    name, package, version, label = "vibe", "mistral-vibe", "3.2.10", "Mistral Vibe"
    ready, asks, headless = "mock[off]", "Allow once", ("-p",)
    env = {"MOCK_KEY": "dummy"}

    def fetch(self):
        # It pins releases of these that not every mirror has.
        unpinned = ("certifi", "mistralai-otel-observability", "mistralai-vibe-harness")
        return programs.pypi(self.package, self.version, "3.12", unpinned) / self.name

    def configure(self):
        self.machine.write(
            ".vibe/config.toml",
            f"""active_model = "mock"
providers = [{{ name = "mock", api_base = "{_V1}", api_key_env_var = "MOCK_KEY" }}]
models = [{{ name = "mock", provider = "mock", alias = "mock" }}]
""",
        )


class Grok(RealAgent):
    name, package, version, label = "grok", "@xai-official/grok", "1.0.41", "Grok Build"
    ready, asks, headless, quits = "Logged in", "Yes, proceed", ("-p",), "/quit"
    allows, refuses = "2", ("C-c",)

    def configure(self):
        self.machine.write(
            ".grok/config.toml",
            f"""models.default = "mock"
model.mock = {{ model = "mock", base_url = "{_V1}", api_key = "dummy", api_backend = "chat_completions" }}
""",
        )


class Cline(RealAgent):
    name, package, version, label = "cline", "cline", "3.0.76", "Cline"
    ready = "What can I do for you?"
    node = staticmethod(node24)

    def configure(self):
        options = ("--provider", "openai-compatible", "--apikey", "dummy", "--modelid", "mock", "--baseurl", _V1)
        self.machine.execute(*self.command("auth", *options), env=self.env, timeout=180)

    def greet(self):
        self.terminal.shows("any other key to close", timeout=180)
        self.press("Escape")
