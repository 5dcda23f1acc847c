"""The real agents other than Claude Code, with hooks put there by `tailbell install`."""

import json
import os
import shlex
import time

import pytest

from tests.rigs import programs
from tests.rigs.agents.model_api import REPLY
from tests.rigs.agents.others import (
    Cline,
    Codex,
    Copilot,
    Gemini,
    Grok,
    Kilo,
    Kimi,
    OpenCode,
    OpenCode2,
    Pi,
    Qwen,
    Vibe,
    command_lines,
)
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
PATIENCE = 60


def each_of(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


class Scene:
    def __init__(self, machine, kind):
        self.machine, self.agent = machine, kind(machine)
        machine.configure(min_seconds=0)
        assert f"{kind.label}: registered" in machine.run("install", "--no-service", "--no-trial").stdout
        self.listener = machine.listen()

    def rings(self, *kinds):
        """Waits until just these have rung, and returns the last."""
        until(lambda: len(self.listener.kinds) >= len(kinds), PATIENCE, self.describe)
        assert self.listener.kinds == list(kinds), self.describe()
        assert {(show["agent"], show["project"]) for show in self.listener.shows} == {(self.agent.name, "heron")}
        assert self.machine.faults() == []
        return self.listener.shows[-1]

    def withdraws(self, shown):
        until(lambda: self.listener.matching(action="withdraw", id=shown["id"]), PATIENCE, self.describe)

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
        self.agent.press(self.agent.allows)
        self.withdraws(prompt)
        self.rings(*rung, "permission", "done")
        assert (self.agent.project / "made.txt").exists()

    def describe(self):
        screen = self.agent.terminal.screen() if hasattr(self.agent, "terminal") else self.agent.output
        return "\n".join([screen, *map(str, self.journal()), *self.machine.faults()])


@each_of(Codex, Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Kimi)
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
    agent.press(*agent.picks)
    scene.withdraws(question)
    scene.rings("permission", "done", "question", "done")

    # Each prompt went with its own answer, not merely with the turn's end.
    prompts = {event["call"] for event in scene.journal() if event["type"] == "blocked" and "call" in event}
    assert len(prompts) == 2
    assert prompts <= set(scene.answers())

    agent.say(agent.quits)
    until(lambda: not scene.helpers(), 2 * PATIENCE, lambda: str(scene.helpers()))  # Codex's daemon waits a minute
    scene.rings("permission", "done", "question", "done")


@each_of(Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Kimi)
def test_a_subagents_prompt_rings_and_its_end_does_not_but_an_error_does(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    agent.say("RUN:child")
    scene.allow()
    agent.say("RUN:error")
    scene.rings("permission", "done", "error")
    assert len({show["session"] for show in scene.listener.shows}) == 1


@each_of(Codex, Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Grok)
def test_a_prompt_goes_with_esc_or_the_next_turn_and_with_the_agents_death(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    prompt = "RUN:remove" if kind is Grok else "RUN:touch"  # which it would not ask about
    agent.say(prompt)
    agent.terminal.shows(agent.asks, timeout=PATIENCE)
    first = scene.rings("permission")
    agent.press(*agent.refuses)
    if kind not in (Gemini, Copilot):  # which fire no hook
        until(lambda: scene.listener.matching(action="withdraw", id=first["id"]), PATIENCE, scene.describe)

    agent.say(f"again {prompt}")
    second = scene.rings("permission", "permission")
    scene.listener.withdrawn(first)
    laptop.execute("sh", "-c", f"kill -9 {scene.journal()[-1]['pid']}")
    scene.withdraws(second)
    until(lambda: not scene.helpers())


@each_of(Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Pi, Kimi, Vibe, Grok, Cline)
def test_a_headless_run_rings_its_end_but_no_prompt(laptop, kind):
    scene = Scene(laptop, kind)
    scene.agent.run("please RUN:touch")
    scene.rings("done")
    until(lambda: not scene.helpers())


@each_of(Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Pi, Kimi, Vibe, Grok, Cline)
def test_a_run_that_a_live_session_started_rings_nothing(laptop, kind):
    scene = Scene(laptop, kind)
    laptop.install("claude")
    laptop.session(CLAUDE_PID=str(os.getpid())).prompt()  # every process here descends from it
    scene.agent.run("please RUN:plain")
    until(lambda: "another agent started it" in laptop.run("history").stdout, what=scene.journal)
    assert scene.listener.kinds == []


@each_of(OpenCode2, Kilo, Pi, Kimi, Vibe, Grok, Cline)
def test_a_headless_run_rings_its_error_once_and_no_question(laptop, kind):
    scene = Scene(laptop, kind)
    scene.agent.run("please RUN:ask")
    scene.rings("done")
    scene.agent.run("please RUN:error")
    until(lambda: not scene.helpers())
    assert scene.rings("done", "error")["body"].count("killed") == 0


@each_of(Pi, Vibe, Grok, Cline)
def test_a_prompt_goes_with_its_answer_and_an_error_rings(laptop, kind):
    scene = Scene(laptop, kind)
    agent, rung = scene.agent.start(), []
    prompts = [("RUN:remove", agent.asks, "question" if kind is Pi else "permission")] if agent.asks else []
    prompts += [("RUN:ask", "Blue", "question")] if kind is not Pi else []  # Vibe shows the question before its dialog
    for answers, (prompt, words, kind_of_ring) in enumerate(prompts, 1):
        agent.say(prompt)
        agent.terminal.shows(words, timeout=PATIENCE)
        shown = scene.rings(*rung, kind_of_ring)
        agent.press(*agent.picks if words != agent.asks else [agent.allows])
        scene.withdraws(shown)
        rung += [kind_of_ring, "done"]
        scene.rings(*rung)
        assert sum(event["type"] == "answered" for event in scene.journal()) == answers
    agent.say("RUN:error")
    scene.rings(*rung, "error")
    agent.say(agent.quits)
    until(lambda: not scene.helpers(), PATIENCE, lambda: str(scene.helpers()))
    scene.rings(*rung, "error")


@each_of(OpenCode2, Kilo, Pi, Kimi, Cline)
def test_an_interrupt_rings_nothing_and_doctor_finds_no_fault(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    laptop.run("doctor")
    agent.say("RUN:slow")
    until(lambda: "working" in laptop.run("status").stdout, PATIENCE)
    agent.press(*agent.interrupts)
    until(lambda: "working" not in laptop.run("status").stdout, PATIENCE, scene.describe)
    until(lambda: scene.journal()[-1]["type"] in ("interrupted", "ended"), PATIENCE, scene.describe)
    agent.say("RUN:plain")
    scene.rings("done")
    laptop.run("doctor")


@each_of(OpenCode2, Kimi, Grok)
def test_a_background_subagent_holds_done_back(laptop, kind):
    scene = Scene(laptop, kind)
    agent = scene.agent.start()
    agent.say("RUN:background")
    rung = ["permission"] if kind is Grok else []
    if rung:
        agent.terminal.shows("Allow child?", timeout=PATIENCE)
        scene.rings(*rung)
        agent.press(agent.allows)
    until(lambda: any(event["type"] == "stopped" for event in scene.journal()), PATIENCE, scene.describe)
    scene.allow(*rung)


@each_of(Gemini, Qwen, Copilot, Pi, Kimi, Grok, Cline)
def test_doctor_sees_that_an_agent_has_run_without_its_hooks(laptop, kind):
    scene = Scene(laptop, kind)
    script = laptop.home / ".tailbell/hook.sh"
    script.rename(laptop.home / "aside")
    assert REPLY in scene.agent.run("please RUN:plain").stdout
    (laptop.home / "aside").rename(script)
    assert "without its hooks" in laptop.run("doctor", status=1).stdout


@each_of(Codex, Gemini, Qwen, Copilot, OpenCode, OpenCode2, Kilo, Pi, Kimi, Grok, Cline)
def test_an_agent_that_has_had_no_prompt_yet_has_not_run_without_its_hooks(laptop, kind):
    Scene(laptop, kind).agent.start()
    time.sleep(10)  # some make a session's file a while after they are ready
    laptop.run("doctor")
    assert json.loads(laptop.run("status", "--json").stdout)["sessions"] == []


def test_opencode_2_rings_once_though_its_server_has_two_folders_open(laptop):
    scene = Scene(laptop, OpenCode2)
    (laptop.home / "egret").mkdir()
    program = scene.agent.program
    scene.agent.program, scene.agent.headless = "sh", ("-c",)
    scene.agent.run(f"(cd ../egret && {program} run hello) && {program} run hello")
    scene.listener.shown(PATIENCE, project="heron")
    assert [show["project"] for show in scene.listener.shows] == ["egret", "heron"]
    assert [event["type"] for event in scene.journal()] == ["started", "stopped"] * 2


@each_of(Qwen, Copilot, OpenCode, OpenCode2, Kilo, Pi, Kimi, Vibe, Grok, Cline)
def test_idle_rings_for_its_own_terminal_whatever_shell_ran_the_agent_before(laptop, kind):
    """That shell may have started a server which stays."""
    scene = Scene(laptop, kind)
    laptop.configure(min_seconds=600)
    agent = scene.agent
    program = shlex.join(map(str, (agent.program, *agent.arguments)))
    earlier = f"TAILBELL_MUTE=1 TMUX=/elsewhere,1,0 {program} {shlex.join(agent.headless)} hello </dev/null >/dev/null"
    agent.program, agent.arguments = "sh", ()
    agent.start("-c", f"{earlier}; exec {program}").say("hello")
    agent.terminal.shows(REPLY)
    until(lambda: scene.listener.kinds, 2 * PATIENCE, scene.describe)
    scene.rings("idle")
    *_, stop = (event for event in scene.journal() if event["type"] == "stopped")
    assert stop["place"]["TMUX"].startswith(f"{agent.terminal.socket},")


def test_opencode_2_is_muted_by_its_own_shell_though_another_started_its_service(laptop):
    scene = Scene(laptop, OpenCode2)
    program, scene.agent.program = scene.agent.program, "sh"
    scene.agent.start("-c", f"{program} run hello; TAILBELL_MUTE=1 exec {program}").say("hello")
    until(lambda: "TAILBELL_MUTE" in laptop.run("history").stdout, PATIENCE, scene.describe)
    scene.rings("done")


@pytest.mark.parametrize("has_own_hooks", [True, False])
def test_grok_rings_once_and_as_itself_though_it_runs_claude_codes_hooks(laptop, has_own_hooks):
    scene = Scene(laptop, Grok)
    laptop.install("claude", "cursor")
    if not has_own_hooks:
        (laptop.home / ".grok/hooks/tailbell.json").unlink()
    scene.agent.start()
    assert "without its hooks" not in laptop.run("doctor", status=None).stdout
    scene.agent.say("RUN:remove")
    scene.allow()
    types = [event["type"] for event in scene.journal() if event["agent"] != "tailbell"]  # doctor's own
    assert types == ["started", "blocked", "answered", "stopped"]
    assert "hook" not in scene.agent.terminal.screen().lower()


@each_of(Copilot, OpenCode, OpenCode2, Pi)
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
