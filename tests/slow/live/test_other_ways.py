"""Ways of working from the agents' changelogs and issues: schedules, auto mode, resuming, forking, side questions."""

import json
import uuid

import pytest

from tests.rigs.agents.claude_api import bash
from tests.rigs.agents.codex import asking_shell, subagent
from tests.rigs.agents.scene import MIN_SECONDS
from tests.rigs.agents.scripted_model import REPLY, Step, call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
ASKS = "Do you want to"


def long_turn(scene, terminal, command=""):
    reply = Step(text=f"Reply {uuid.uuid4().hex[:4]}.", held=True)
    terminal.enter(command + scene.model.script(reply))
    scene.works_quietly(terminal, reply)
    return scene.ends_with("done", terminal, reply.text)


class TestClaudeCode:
    def test_a_schedules_short_turn_is_silent_and_so_is_the_wait_for_it(self, claude):
        tick, terminal = Step(text="Tick."), claude.open()
        wake = call("ScheduleWakeup", delaySeconds=60, reason="To look again", prompt=claude.model.script(tick))
        terminal.enter("/loop " + claude.model.script(wake))
        terminal.shows(tick.text, timeout=200)
        claude.is_quiet()

    def test_auto_mode_is_silent_until_it_has_a_question_of_its_own(self, claude):
        terminal = claude.open(mode=None)
        terminal.enter("RUN:touch")
        terminal.shows(REPLY)
        terminal.enter("RUN:build")  # this one needs a check that the scripted model does not offer
        claude.answer(terminal, claude.rings("question", terminal, "Auto mode can't check"), "Escape")

    @pytest.mark.parametrize("options", [(), ("--fork-session",)], ids=["continued", "forked"])
    def test_a_conversation_that_goes_on_in_a_new_process_rings_there(self, claude, options):
        first = claude.open(mode=None)
        done = long_turn(claude, first)
        first.enter("/exit")
        claude.listener.until(lambda: not claude.states())
        long_turn(claude, claude.open("--continue", *options, mode=None))
        assert claude.stands(done) == bool(options)

    @pytest.mark.parametrize("command", ["/clear", "/branch"])
    def test_a_new_conversation_in_the_same_process_leaves_one_session(self, claude, command):
        terminal = claude.open(mode=None)
        long_turn(claude, terminal)
        terminal.enter(command)
        claude.is_quiet()
        long_turn(claude, terminal)
        assert claude.states() == ["finished"]

    def test_a_session_with_an_agent_of_its_own_is_the_persons(self, claude):
        agents = json.dumps({"wren": {"description": "A reviewer", "prompt": "Review."}})
        long_turn(claude, claude.open("--agents", agents, "--agent", "wren", mode=None))

    def test_a_turn_that_is_sent_to_the_background_rings_once_at_its_end(self, claude):
        terminal, reply = claude.open(mode=None), Step(held=True)
        terminal.enter(claude.model.script(reply))
        assert reply.asked.wait(60)
        claude.is_quiet(MIN_SECONDS)
        terminal.enter("/background")
        claude.is_quiet(15)
        reply.release()
        claude.ends_with("done")

    def test_the_list_of_agents_does_not_ring_a_prompt_a_second_time(self, claude):
        claude.agent.configure(permissions={"defaultMode": "default"})
        view = claude.watch(claude.agent.terminal(*claude.agent.command("agents")))
        work = claude.model.script(Step(seconds=5, calls=bash("touch made.txt").calls))
        assert claude.agent.run("--bg", "--name", "errand", work).returncode == 0
        claude.rings("permission", view, "errand")
        claude.is_quiet(15)

    def test_a_side_question_during_a_turn_is_not_its_end(self, claude):
        terminal, reply = claude.open(mode=None), Step(text="The work is done.", held=True)
        claude.model.side_replies["what is a heron"] = iter([Step(text="A bird.")])
        terminal.enter(claude.model.script(reply))
        assert reply.asked.wait(60)
        terminal.enter("/btw what is a heron")
        terminal.shows("A bird.")
        claude.works_quietly(None, reply)
        claude.ends_with("done", terminal, "A bird.")

    def test_a_turn_rings_though_the_person_left_a_menu_open(self, claude):
        terminal, reply = claude.open(mode=None), Step(held=True)
        terminal.enter(claude.model.script(reply))
        assert reply.asked.wait(60)
        terminal.enter("/status")
        claude.works_quietly(terminal, reply, "Version")
        claude.ends_with("done", terminal, "Version")

    def test_a_prompt_that_was_typed_ahead_is_part_of_the_same_work(self, claude):
        terminal, first, second = claude.open(mode=None), Step(held=True), Step(text="Both are done.", held=True)
        terminal.enter(claude.model.script(first))
        assert first.asked.wait(60)
        terminal.enter(claude.model.script(second))
        claude.works_quietly(terminal, first)
        claude.works_quietly(terminal, second)
        claude.ends_with("done", terminal, second.text)

    def test_a_workflow_rings_once_when_it_has_reported(self, claude):
        claude.agent.configure(permissions={"allow": ["Workflow"]})
        terminal, work = claude.open(), Step(held=True)
        meta = json.dumps({"name": "errand", "description": "An errand"})
        script = f"export const meta = {meta}\nreturn await agent({json.dumps(claude.model.script(work))})"
        terminal.enter(claude.model.script(call("Workflow", script=script), Step(text="It runs."), Step(text="Back.")))
        claude.works_quietly(terminal, work, "It runs.")
        claude.ends_with("done", terminal, "Back.")

    def test_a_long_shell_command_of_the_persons_own_rings(self, claude):
        terminal = claude.open(mode=None)
        terminal.press("!")
        terminal.enter(f"sleep {MIN_SECONDS + 2}")
        claude.ends_with("done", terminal, REPLY)

    def test_a_prompt_that_a_hook_refuses_leaves_no_work_behind(self, claude):
        claude.agent.configure(hooks={"UserPromptSubmit": "echo not today >&2; exit 2"})
        terminal = claude.open(mode=None)
        terminal.enter("RUN:plain")
        terminal.shows("not today")
        claude.is_quiet()
        assert "working" not in claude.states()


class TestCodex:
    def test_a_request_that_its_reviewer_decides_is_silent(self, codex):
        verdict = Step(text=json.dumps({"outcome": "allow"}), held=True)
        codex.model.side_replies["APPROVAL REQUEST END"] = iter([verdict])
        terminal = codex.open("--approve-for-me")
        terminal.enter(codex.model.script(asking_shell("touch made.txt")))
        codex.works_quietly(terminal, verdict)
        codex.ends_with("done", terminal, REPLY)
        assert (codex.agent.project / "made.txt").exists()

    def test_a_long_review_rings_though_no_hook_reports_its_end(self, codex):
        long_turn(codex, codex.open(), "/review ")
        assert codex.states() == ["finished"]

    def test_a_long_compaction_rings(self, codex):
        terminal, summary = codex.open(), Step(held=True)
        terminal.enter("hello")
        terminal.shows(REPLY)
        codex.is_quiet()
        codex.model.side_replies["COMPACTION"] = iter([summary])
        terminal.enter("/compact")
        codex.works_quietly(terminal, summary)
        codex.ends_with("done", terminal, "compacted")

    def test_a_subagents_second_task_holds_done_back(self, codex):
        terminal, second = codex.open(), Step(held=True)
        terminal.enter(codex.model.script(subagent("wren", "hello")))
        terminal.shows("Completed")
        again = call("collaboration.followup_task", target="wren", message=codex.model.script(second))
        terminal.enter(codex.model.script(again, Step(text="Wren is on it.")))
        codex.works_quietly(terminal, second, "Wren is on it.")
        codex.ends_with("done")

    def test_a_side_conversation_is_not_the_turns_end(self, codex):
        terminal, reply = codex.open(), Step(text="The work is done.", held=True)
        terminal.enter(codex.model.script(reply))
        assert reply.asked.wait(60)
        terminal.enter("/side " + codex.model.script(Step(text="A bird.")))
        terminal.shows("A bird.")
        codex.works_quietly(None, reply)
        codex.ends_with("done", terminal, reply.text)

    @pytest.mark.parametrize("how", ["resume", "fork"])
    def test_a_conversation_that_goes_on_in_another_terminal_rings_there(self, codex, how):
        first = codex.open(env={"TAILBELL_MUTE": "1"})
        first.enter("hello")
        first.shows(REPLY)
        first.enter("/quit")
        codex.listener.until(lambda: not first.screen())
        long_turn(codex, codex.open(how, "--last"))

    def test_work_that_goes_on_after_its_terminal_has_closed_rings(self, codex):
        terminal, reply = codex.open(), Step(held=True)
        terminal.enter(codex.model.script(reply))
        assert reply.asked.wait(60)
        terminal.tmux("kill-server")
        codex.works_quietly(None, reply)
        codex.ends_with("done")

    def test_a_message_that_is_queued_from_outside_rings_like_one_that_is_typed(self, codex):
        terminal, reply = codex.open(), Step(text="Queued work is done.", held=True)
        done = long_turn(codex, terminal)
        queued = codex.agent.run("queue", "--thread", done["session"], "--message", codex.model.script(reply))
        assert queued.returncode == 0, queued.stderr
        codex.listener.withdrawn(done)
        codex.works_quietly(terminal, reply)
        codex.ends_with("done", terminal, reply.text)
