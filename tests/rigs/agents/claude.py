"""The real Claude Code: the tests' own copy, with a dummy key, a scripted model and no network."""

import json
import shutil

from tests.rigs import programs
from tests.rigs.agents.claude_api import MessagesApi
from tests.rigs.terminal import Terminal

NEWEST, OLDEST = programs.release("@anthropic-ai/claude-code", "2.1.358"), "2.1.160"
_KEY = "sk-ant-dummy-" + "0" * 32


class Claude:
    name = "claude"

    def __init__(self, machine, version=NEWEST, project="heron"):
        self.machine, self.project = machine, machine.home / project
        self.program = programs.npm(f"claude-{version}", f"@anthropic-ai/claude-code@{version}") / "claude"
        (self.project / ".git").mkdir(parents=True, exist_ok=True)
        (machine.root / "tmp").mkdir(exist_ok=True)
        for program in (programs.debian("bash"), shutil.which("node")):
            machine.provide(program)
        trusted = {"hasTrustDialogAccepted": True, "hasCompletedProjectOnboarding": True}
        onboarded = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_KEY[-20:]], "rejected": []},
            "projects": {str(self.project): trusted},
        }
        machine.write(".claude.json", json.dumps(onboarded))
        self.model = MessagesApi(machine)
        self.env = {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "SHELL": str(machine.bin / "bash"),
            "TMPDIR": str(machine.root / "tmp"),
        }

    def command(self, *arguments):
        return [*self.model.enter, self.program, *arguments]

    def run(self, *arguments):
        return self.machine.execute(*self.command(*arguments), env=self.env, cwd=self.project, timeout=120)

    def configure(self, **settings):
        """Adds to its settings, and to the hooks that are there."""
        path = self.machine.home / ".claude/settings.json"
        known = json.loads(path.read_text()) if path.exists() else {}
        for event, command in settings.pop("hooks", {}).items():
            group = {"hooks": [{"type": "command", "command": command}]}
            known.setdefault("hooks", {}).setdefault(event, []).append(group)
        self.machine.write(path, json.dumps(known | settings))

    def terminal(self, *command, **options):
        """Any command in the project, with the model in reach."""
        return Terminal(self.machine, *command, env=self.env, cwd=self.project, within=self.model.enter, **options)

    def in_terminal(self, *arguments, mode="default", wrapper=(), **options):
        """It asks for permission, unless `mode` is None: then it starts as it does when told nothing."""
        command = self.command(*(("--permission-mode", mode) if mode else ()), *arguments)
        terminal = self.terminal(*wrapper, *command[len(self.model.enter) :], **options)
        terminal.shows("for shortcuts", "shift+tab", "mode on", timeout=120)
        return terminal
