"""The newest real Codex, with its default model, behind its shared daemon unless a test says otherwise."""

import json

import pytest

from tests.rigs.agents.codex import asking_shell, subagent, tool
from tests.rigs.agents.scene import MIN_SECONDS
from tests.rigs.agents.scripted_model import REPLY, Step, call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
ASKS = "Would you like to run"
with_and_without_daemon = pytest.mark.parametrize("options", [(), ("--no-daemon",)], ids=["daemon", "no daemon"])


def add_hook(scene, event, command):
    path = scene.machine.home / ".codex/hooks.json"
    settings = json.loads(path.read_text())
    settings["hooks"][event].append({"hooks": [{"type": "command", "command": command}]})
    path.write_text(json.dumps(settings))


@with_and_without_daemon
def test_a_long_turn_and_an_api_error_ring_and_a_short_turn_and_an_interrupt_do_not(codex, options):
    terminal, long = codex.open(*options), Step(text="That took a while.", held=True)
    terminal.enter(codex.model.script(long))
    codex.works_quietly(terminal, long)
    done = codex.ends_with("done", terminal, long.text)

    terminal.enter(codex.model.script(Step(status=400)))
    error = codex.ends_with("error", terminal, "scripted")
    assert not codex.stands(done)
    assert codex.states() == ["failed"]

    terminal.enter(codex.model.script(Step()))
    terminal.shows(REPLY)
    codex.listener.withdrawn(error)
    terminal.enter(codex.model.script(Step(held=True)))
    codex.is_quiet(MIN_SECONDS + 1)
    terminal.press("Escape")
    terminal.shows("interrupted")
    codex.is_quiet()
    assert codex.states() == ["interrupted"]


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_a_prompt_goes_with_its_answer_though_the_command_runs_on(codex, key):
    terminal = codex.open()
    terminal.enter(codex.model.script(asking_shell("sleep 300")))
    codex.answer(terminal, codex.rings("permission", terminal, ASKS), key)
    assert REPLY not in terminal.screen()


def test_without_the_daemon_a_prompt_goes_when_its_command_ends(codex):
    terminal = codex.open("--no-daemon")
    terminal.enter(codex.model.script(asking_shell("true"), Step(held=True)))
    codex.answer(terminal, codex.rings("permission", terminal, ASKS))


@pytest.mark.parametrize("allows", [True, False])
def test_a_slow_hook_keeps_a_prompt_silent_until_the_person_is_asked(codex, allows):
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    verdict = f"echo '{json.dumps(allow)}'" if allows else "true"
    add_hook(codex, "PermissionRequest", f"until [ -e go ]; do sleep 0.2; done; {verdict}")
    terminal, end = codex.open(), Step(held=True)
    terminal.enter(codex.model.script(asking_shell("true"), end))
    codex.is_quiet(6)
    (codex.agent.project / "go").touch()
    if not allows:
        codex.answer(terminal, codex.rings("permission", terminal, ASKS))
    codex.works_quietly(terminal, end)
    codex.ends_with("done", terminal, REPLY)


def test_a_question_that_does_not_stop_the_turn_stands_until_the_next_prompt(codex):
    terminal, end = codex.open(), Step(text="Waiting for your choice.", held=True)
    ask = call("request_user_input_async", questions=[{"title": "Which database?", "options": ["Postgres", "SQLite"]}])
    terminal.enter(codex.model.script(ask, end))
    question = codex.rings("question", terminal, "Which database?")
    codex.works_quietly(terminal, end)
    terminal.shows(end.text)
    codex.is_quiet()
    assert codex.stands(question)
    terminal.enter("Postgres")
    codex.listener.withdrawn(question)
    codex.is_quiet()


@pytest.mark.parametrize("preamble", ["", "Here it is.\n"])
def test_in_plan_mode_a_question_rings_and_so_does_implement_this_plan(codex, preamble):
    options = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
    question = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": options}
    plan = Step(text=f"{preamble}<proposed_plan>\n1. Paint it.\n</proposed_plan>")
    terminal = codex.open()
    terminal.press_slowly("BTab")
    terminal.enter(codex.model.script(tool("message_user__request_user_input", questions=[question]), plan))
    codex.answer(terminal, codex.rings("question", terminal, "Which colour?"))
    codex.answer(terminal, codex.rings("question", terminal, "Implement this plan?"))
    terminal.shows(REPLY)
    codex.is_quiet()


@pytest.mark.parametrize("turns_before", [0, 1])
def test_a_goal_rings_once_when_it_is_met_and_is_timed_from_its_start(codex, turns_before):
    terminal, rounds = codex.open(), [Step(text="One.", held=True), Step(text="Two.", held=True)]
    for _ in range(turns_before):
        terminal.enter("hello")
        terminal.shows(REPLY)
        codex.is_quiet(20)
    met = tool("goals__update_goal", status="complete")
    terminal.enter("/goal " + codex.model.script(*rounds, met, Step(text="Really done.")))
    for each in rounds:
        codex.listener.until(lambda: codex.states() == ["working"])
        codex.works_quietly(terminal, each)
    done = codex.ends_with("done", terminal, "Goal achieved")
    assert 2 * MIN_SECONDS < int(done["title"].removeprefix("heron: done in ").removesuffix("s")) < 28


def test_stops_that_a_hook_vetoes_are_silent_and_the_true_end_rings(codex):
    add_hook(codex, "Stop", "sleep 3; [ -e once ] && exit; touch once; echo go on >&2; exit 2")
    terminal, first = codex.open(), Step(held=True)
    terminal.enter(codex.model.script(first, Step(text="Really done.")))
    codex.works_quietly(terminal, first)
    codex.ends_with("done", terminal, "Really done.")


@pytest.mark.parametrize("status", [200, 400], ids=["it ends", "it fails"])
def test_a_subagent_that_outlives_the_turn_holds_done_back_and_its_prompt_rings(codex, status):
    terminal, work = codex.open(), Step(held=True, status=status)
    child = subagent("wren", codex.model.script(asking_shell("true"), work))
    terminal.enter(codex.model.script(child, Step(text="Wren is on it.")))
    codex.answer(terminal, codex.rings("permission", terminal, ASKS))
    codex.works_quietly(terminal, work, "Wren is on it.")
    codex.ends_with("done")


def test_exec_rings_its_end_and_its_error_but_not_when_a_session_started_it(codex):
    terminal, child, parent = codex.open(), Step(held=True), Step(text="The parent is done.", held=True)
    runs = [f"codex exec {codex.model.script(step)} </dev/null\n" for step in (child, Step(status=400))]
    codex.machine.write("heron/children.sh", f"PATH={codex.machine.bin}\n" + "".join(runs))
    terminal.enter(codex.model.script(asking_shell("sh children.sh", yield_time_ms=25_000), parent))
    codex.answer(terminal, codex.rings("permission", terminal, ASKS))
    codex.works_quietly(terminal, child)
    codex.works_quietly(terminal, parent)
    codex.ends_with("done", terminal, parent.text)
    assert codex.history().count("another agent") == 2

    assert codex.agent.run("exec", codex.model.script(asking_shell("true"), Step(seconds=MIN_SECONDS))).returncode == 0
    codex.ends_with("done")
    assert codex.agent.run("exec", codex.model.script(Step(status=400))).returncode == 1
    codex.ends_with("error")


@pytest.mark.parametrize("muted_first", [True, False], ids=["it starts the daemon", "the daemon runs already"])
def test_mute_holds_for_one_terminal_and_not_for_the_daemon(codex, muted_first):
    mutes = [muted_first, not muted_first]
    terminals = [codex.open(env={"TAILBELL_MUTE": "1"} if is_muted else {}) for is_muted in mutes]
    for terminal, is_muted in zip(terminals, mutes, strict=True):
        terminal.enter(codex.model.script(asking_shell("true")))
        terminal.shows(ASKS)
        if not is_muted:
            codex.rings("permission")
        codex.is_quiet()
    assert "TAILBELL_MUTE" in codex.history()


def test_a_daemon_that_is_killed_at_a_prompt_is_an_error(codex):
    terminal = codex.open()
    terminal.enter(codex.model.script(asking_shell("true")))
    prompt = codex.rings("permission", terminal, ASKS)
    codex.is_quiet(MIN_SECONDS)
    (daemon,) = (each for each in codex.machine.processes() if "--managed-daemon" in each.cmdline())
    daemon.kill()
    assert "killed" in codex.rings("error")["body"]
    assert not codex.stands(prompt)


def test_idle_rings_once_after_a_short_turn_unless_a_key_was_pressed(codex):
    touched, left = codex.open(), codex.open()
    for terminal in (left, touched):
        terminal.enter("hello")
        terminal.shows(REPLY)
    touched.press_slowly("x")
    codex.is_quiet(50)
    codex.rings("idle", left, REPLY)
    codex.is_quiet(10)
