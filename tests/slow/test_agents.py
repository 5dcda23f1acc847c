"""The real Codex, Gemini CLI, Qwen Code, Copilot CLI and OpenCode, with hooks put there by `tailbell install`."""

import json

import pytest

from tests.rigs import programs
from tests.rigs.agents import Codex, Copilot, Gemini, OpenCode, Qwen, command_lines
from tests.rigs.model_api import REPLY
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
PATIENCE = 60


def each_of(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.name)


class Scene:
    def __init__(self, machine, kind):
        self.machine, self.agent = machine, kind(machine)
        machine.configure(min_seconds=0)
        assert f"{kind.label}: registered" in machine.run("install", "--no-service", "--no-trial").stdout
        self.listener = machine.listen()

    def rings(self, *kinds):
        """Waits until just these have rung, and returns the last."""
        until(lambda: len(self.listener.kinds) >= len(kinds), PATIENCE, self._describe)
        assert self.listener.kinds == list(kinds), self._describe()
        assert {(show["agent"], show["project"]) for show in self.listener.shows} == {(self.agent.name, "heron")}
        assert self.machine.faults() == []
        return self.listener.shows[-1]

    def journal(self):
        files = sorted((self.machine.home / ".tailbell/journal").glob("*/*"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines() if line]

    def answers(self):
        return [event["call"] for event in self.journal() if event["type"] == "answered" and "call" in event]

    def helpers(self):
        return [line for line in command_lines(self.machine) if "tailbell.host" in line]

    def allow(self, *rung):
        self.agent.terminal.shows(self.agent.asks, timeout=PATIENCE)
        prompt = self.rings(*rung, "permission")
        self.agent.press("Enter")
        self.listener.withdrawn(prompt, PATIENCE)
        self.rings(*rung, "permission", "done")
        assert (self.agent.project / "made.txt").exists()

    def _describe(self):
        screen = self.agent.terminal.screen() if hasattr(self.agent, "terminal") else ""
        return "\n".join([screen, *map(str, self.journal()), *self.machine.faults()])


@each_of(Codex, Gemini, Qwen, Copilot, OpenCode)
def test_a_permission_prompt_a_question_and_finished_turns(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    agent.say("RUN:long")
    scene.allow()
    assert "hook failed" not in agent.terminal.screen().lower()

    if kind is Codex:
        agent.press("BTab")  # it asks only in Plan mode
    agent.say("RUN:ask")
    agent.terminal.shows("Which colour?", timeout=PATIENCE)
    question = scene.rings("permission", "done", "question")
    agent.press("Enter")
    scene.listener.withdrawn(question, PATIENCE)
    scene.rings("permission", "done", "question", "done")

    # Each prompt went with its own answer, not merely with the turn's end.
    prompts = {event["call"] for event in scene.journal() if event["type"] == "blocked" and "call" in event}
    assert len(prompts) == 2
    assert prompts <= set(scene.answers())

    agent.say("/quit" if kind in (Codex, Gemini, Qwen) else "/exit")
    until(lambda: not scene.helpers(), 2 * PATIENCE, lambda: str(scene.helpers()))  # Codex's daemon waits a minute
    scene.rings("permission", "done", "question", "done")


@each_of(Gemini, Qwen, Copilot, OpenCode)
def test_a_subagents_prompt_rings_and_its_end_does_not_but_an_error_does(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    agent.say("RUN:child")
    scene.allow()
    agent.say("RUN:error")
    scene.rings("permission", "done", "error")
    assert len({show["session"] for show in scene.listener.shows}) == 1


@each_of(Codex, Gemini, Qwen, Copilot, OpenCode)
def test_a_prompt_goes_with_esc_or_the_next_turn_and_with_the_agents_death(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    agent.say("RUN:touch")
    agent.terminal.shows(agent.asks, timeout=PATIENCE)
    first = scene.rings("permission")
    agent.press("Escape")
    if kind not in (Gemini, Copilot):  # which fire no hook
        scene.listener.withdrawn(first, PATIENCE)

    agent.say("again RUN:touch")
    second = scene.rings("permission", "permission")
    scene.listener.withdrawn(first)
    laptop.execute("sh", "-c", f"kill -9 {scene.journal()[-1]['pid']}")
    scene.listener.withdrawn(second, PATIENCE)
    until(lambda: not scene.helpers())


@each_of(Gemini, Qwen, Copilot, OpenCode)
def test_a_headless_run_rings_its_end_but_no_prompt(laptop, kind):
    scene = Scene(laptop, kind)
    scene.agent.run("RUN:touch")
    scene.rings("done")
    until(lambda: not scene.helpers())


@each_of(Copilot, OpenCode)
def test_a_retried_error_does_not_ring(laptop, kind):
    scene = Scene(laptop, kind)
    assert REPLY in scene.agent.run("RUN:flaky").stdout
    scene.rings("done")


def test_copilot_rings_once_though_the_project_has_claude_codes_hooks(laptop):
    scene = Scene(laptop, Copilot)
    laptop.install("claude")
    laptop.write("heron/.claude/settings.json", (laptop.home / ".claude/settings.json").read_text())
    scene.agent.start().say("RUN:touch")
    scene.allow()
    assert [event["type"] for event in scene.journal()] == ["started", "blocked", "answered", "stopped"]


def test_codex_is_known_to_be_trusted_and_its_terminal_is_found_behind_the_daemon(laptop):
    scene = Scene(laptop, Codex)
    assert "Hooks need review" in laptop.install("codex").stdout
    scene.agent.env["SHELL"] = programs.debian("fish")
    scene.agent.start().say("RUN:touch")
    scene.agent.terminal.shows("Yes, proceed", timeout=PATIENCE)
    scene.rings("permission")
    scene.agent.press("Enter")
    scene.rings("permission", "done")
    assert "Hooks need review" not in laptop.install("codex").stdout
    sockets = {event["place"]["TMUX"].partition(",")[0] for event in scene.journal() if "place" in event}
    assert sockets == {str(scene.agent.terminal.socket)}

    scene.agent.run("RUN:touch")
    scene.rings("permission", "done", "done")
    assert [event.get("unattended", False) for event in scene.journal() if event["type"] == "blocked"] == [False, True]

    # The tool's hook leaves this payload, larger than a pipe, unread.
    scene.agent.arguments = ("--sandbox", "danger-full-access")
    assert "hook: PostToolUse Completed" in scene.agent.run("RUN:bulky").stderr
    scene.rings("permission", "done", "done", "done")
