"""The newest real Claude Code in plain sessions: prompts, ends, errors, and work that goes on after a stop."""

import json

import pytest

from tests.rigs import programs
from tests.rigs.agents.claude_api import bash, subagent
from tests.rigs.agents.scene import MIN_SECONDS
from tests.rigs.agents.scripted_model import REPLY, Step, call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
ASKS = "Do you want to"
ALLOW_BASH = {"allow": ["Bash"]}


def test_a_short_turn_is_silent_and_a_long_one_rings_until_the_next_prompt(claude):
    terminal, long = claude.open(mode=None), Step(text="That took a while.", held=True)
    terminal.enter(claude.model.script(long))
    claude.works_quietly(terminal, long)
    done = claude.ends_with("done", terminal, long.text)
    terminal.enter("RUN:plain")
    claude.listener.withdrawn(done)
    terminal.shows(REPLY)
    claude.is_quiet()


@pytest.mark.parametrize("key", ["Enter", "Escape"])
@pytest.mark.parametrize(("script", "kind", "asks"), [("build", "permission", ASKS), ("ask", "question", "colour?")])
def test_a_prompt_stands_until_it_is_answered(claude, script, kind, asks, key):
    terminal = claude.open()
    terminal.enter(f"RUN:{script}")
    claude.answer(terminal, claude.rings(kind, terminal, asks), key)
    if key == "Escape":
        claude.is_quiet()
        assert claude.states() == ["interrupted"]


def test_a_subagents_prompt_outlasts_a_schedule_that_fires(claude):
    terminal, scheduled = claude.open(), Step(text="On schedule.")
    every_minute = call("CronCreate", cron="* * * * *", prompt=claude.model.script(scheduled), recurring=True)
    terminal.enter(claude.model.script(every_minute, subagent("RUN:touch")))
    prompt = claude.rings("permission", terminal, ASKS)
    assert scheduled.asked.wait(120)
    claude.is_quiet()
    assert claude.stands(prompt)


def test_a_plan_to_approve_is_a_question(claude):
    terminal = claude.open(mode="plan")
    terminal.enter(claude.model.script(call("ExitPlanMode")))
    claude.answer(terminal, claude.rings("question", terminal, "plan"))


def test_an_api_error_rings_at_once_and_an_interrupt_never(claude):
    terminal, never = claude.open(mode=None), Step(held=True)
    terminal.enter("RUN:error")
    claude.ends_with("error", terminal, "API Error")
    terminal.enter(claude.model.script(never))
    terminal.shows("esc to interrupt")
    claude.is_quiet(MIN_SECONDS)
    terminal.press("Escape")
    claude.is_quiet()
    assert "esc to interrupt" not in terminal.screen()
    assert claude.states() == ["interrupted"]


def test_background_agents_ring_once_when_the_last_is_back(claude):
    terminal, first, second = claude.open(), Step(held=True), Step(held=True)
    both = subagent(claude.model.script(first)).calls + subagent(claude.model.script(second)).calls
    replies = [Step(text=text) for text in ("Both run.", "One is back.", "Both are back.")]
    terminal.enter(claude.model.script(Step(calls=both), *replies))
    claude.works_quietly(terminal, first, "Both run.")
    claude.works_quietly(terminal, second, "One is back.")
    claude.ends_with("done", terminal, "Both are back.")


def test_a_server_in_the_background_does_not_hold_done_back(claude):
    claude.agent.configure(permissions=ALLOW_BASH)
    terminal, up = claude.open(), Step(text="It is up.", held=True)
    terminal.enter(claude.model.script(bash("sleep 300", run_in_background=True), up))
    claude.works_quietly(terminal, up)
    claude.ends_with("done", terminal, up.text)


@pytest.mark.parametrize("hook_seconds", [0, 4])
def test_stops_that_a_hook_vetoes_are_silent_and_the_true_end_rings(claude, hook_seconds):
    veto = f"sleep {hook_seconds}; [ -e twice ] && exit; [ -e once ] && touch twice; touch once; echo go on >&2; exit 2"
    claude.agent.configure(hooks={"Stop": veto})
    terminal, rounds = claude.open(mode=None), [Step(held=True), Step(held=True)]
    terminal.enter(claude.model.script(*rounds, Step(text="Really done.")))
    for each in rounds:
        claude.works_quietly(terminal, each)
    claude.ends_with("done", terminal, "Really done.")


def test_a_slow_stop_hook_rings_when_it_has_ended(claude):
    claude.agent.configure(hooks={"Stop": "until [ -e go ]; do sleep 0.2; done"})
    terminal = claude.open(mode=None)
    terminal.enter("RUN:plain")
    terminal.shows(REPLY)
    claude.is_quiet(MIN_SECONDS + 1)
    assert "hook" in terminal.screen()
    (claude.agent.project / "go").touch()
    claude.ends_with("done", terminal, REPLY)


def test_a_goal_rings_once_when_it_is_met(claude):
    verdicts = [Step(text=json.dumps({"ok": is_met, "reason": "scripted"})) for is_met in (False, False, True)]
    claude.model.side_replies["stopping condition"] = iter(verdicts)
    terminal, rounds = claude.open(mode=None), [Step(held=True), Step(held=True)]
    terminal.enter("/goal " + claude.model.script(*rounds, Step(text="Really done.")))
    for each in rounds:
        claude.works_quietly(terminal, each)
    claude.ends_with("done", terminal, "Goal achieved")


def test_a_long_compaction_rings(claude):
    summary = Step(text="<summary>Short.</summary>", held=True)
    claude.model.side_replies["summary of the conversation"] = iter([summary])
    terminal = claude.open(mode=None)
    terminal.enter("RUN:plain")
    terminal.shows(REPLY)
    terminal.enter("/compact")
    claude.works_quietly(terminal, summary, "Compacting")
    claude.ends_with("done", terminal, "Compacted")


@pytest.mark.parametrize("where", ["in-process", "tmux"])
def test_a_team_rings_once_when_its_lead_has_heard_from_all(claude, where):
    claude.agent.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    terminal = claude.open("--teammate-mode", where, size=(200, 50))
    work = {"wren": Step(held=True), "tern": Step(held=True)}
    hires = [subagent(claude.model.script(step), name=name, team_name="crew").calls[0] for name, step in work.items()]
    replies = [Step(text=text) for text in ("Both work.", "Wren is back.", "Tern is back.")]
    terminal.enter(claude.model.script(Step(calls=hires), *replies))
    claude.works_quietly(terminal, work["wren"], "Both work.")
    claude.works_quietly(terminal, work["tern"], "Wren is back.")
    claude.ends_with("done", terminal, "Tern is back.")


def test_a_prompt_that_a_plugins_hook_answers_is_silent(claude):
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    hook = {"type": "command", "command": f"sleep 0.5; echo '{json.dumps(allow)}'"}
    market = {"name": "shop", "owner": {"name": "A shop"}, "plugins": [{"name": "okay", "source": "./okay"}]}
    for path, content in {
        ".claude-plugin/marketplace.json": market,
        "okay/.claude-plugin/plugin.json": {"name": "okay", "version": "1.0.0"},
        "okay/hooks/hooks.json": {"hooks": {"PermissionRequest": [{"hooks": [hook]}]}},
    }.items():
        claude.machine.write(f"shop/{path}", json.dumps(content))
    for words in (("marketplace", "add", claude.machine.home / "shop"), ("install", "okay@shop")):
        assert claude.agent.run("plugin", *words).returncode == 0
    terminal = claude.open()
    terminal.enter("RUN:touch")
    terminal.shows(REPLY)
    claude.is_quiet()
    assert (claude.agent.project / "made.txt").exists()


@pytest.mark.parametrize("key", ["o", "d"], ids=["allowed", "denied"])
def test_the_sandboxs_network_card_stands_after_the_turn(claude, key):
    for program in (programs.debian("bwrap", "bubblewrap"), programs.debian("socat"), programs.debian("curl")):
        claude.machine.provide(program)
    claude.agent.configure(sandbox={"enabled": True, "autoAllowBashIfSandboxed": True})
    terminal = claude.open()
    terminal.enter(claude.model.script(bash("curl -s http://nowhere.invalid/")))
    card = claude.rings("permission", terminal, "nowhere.invalid")
    claude.answer(terminal, card, "C-x", key)


def test_idle_rings_once_after_a_short_turn_unless_a_key_was_pressed(claude):
    left, touched = claude.open(mode=None), claude.open(mode=None)
    for terminal in (touched, left):
        terminal.enter("RUN:plain")
        terminal.shows(REPLY)
    touched.press("x")
    claude.is_quiet(50)
    claude.ends_with("idle", left, REPLY)
