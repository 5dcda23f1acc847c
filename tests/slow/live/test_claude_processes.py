"""The newest real Claude Code where a session is not one process in one terminal."""

import os
import signal
import uuid

import psutil
import pytest

from tests.rigs import programs
from tests.rigs.agents.claude import NEWEST
from tests.rigs.agents.claude_api import bash
from tests.rigs.agents.scene import MIN_SECONDS
from tests.rigs.agents.scripted_model import REPLY, Step

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
ASKS = "Do you want to"


def process_in(terminal):
    return psutil.Process(int(terminal.tmux("display", "-p", "#{pane_pid}")))


def in_container():
    """Puts a command in a pid namespace of its own, where it has the same pid each time."""
    as_user = () if os.geteuid() == 0 else ("-r",)
    unshare = programs.debian("unshare", "util-linux")
    return (unshare, *as_user, "-pf", "--mount-proc", "sh", "-c", '"$@"; true', "-")


@pytest.mark.parametrize("wrapper", ["", "timeout 99 env -u CLAUDECODE", "setsid -fw"])
def test_runs_that_a_session_starts_are_silent(claude, wrapper):
    for program in (claude.agent.program, programs.debian("timeout"), programs.debian("setsid")):
        claude.machine.provide(program)
    claude.agent.configure(permissions={"allow": ["Bash"]})
    child, parent = Step(held=True), Step(text="The parent is done.", held=True)
    runs = [f"{wrapper} claude -p {prompt} </dev/null\n" for prompt in (claude.model.script(child), "RUN:error")]
    claude.machine.write("heron/children.sh", "".join(runs))
    terminal = claude.open()
    terminal.enter(claude.model.script(bash("sh children.sh"), parent))
    claude.works_quietly(terminal, child)
    claude.works_quietly(terminal, parent)
    claude.ends_with("done", terminal, parent.text)
    assert claude.history().count("another agent") == 2


def test_a_run_that_the_person_starts_beside_a_session_rings(claude):
    claude.open().enter("RUN:slow")
    assert claude.agent.run("-p", claude.model.script(Step(seconds=MIN_SECONDS + 1))).stdout.strip() == REPLY
    claude.ends_with("done")


def test_a_background_session_rings_its_prompt_and_its_end(claude):
    claude.agent.configure(permissions={"defaultMode": "default"})
    end = Step(held=True)
    started = claude.agent.run("--bg", "--name", "errand", claude.model.script(bash("touch made.txt"), end))
    assert started.returncode == 0, started.stderr
    prompt = claude.rings("permission")
    terminal = claude.watch(claude.agent.terminal(*claude.agent.command("attach", "errand")))
    terminal.shows(ASKS)
    claude.answer(terminal, prompt)
    claude.works_quietly(terminal, end)
    claude.ends_with("done", terminal, REPLY)


@pytest.mark.parametrize("policy", ["ask", "allow"])
def test_an_sdk_hosts_prompt_rings_only_if_it_asks_the_person(claude, policy):
    version = NEWEST.replace("2.1.", "0.3.")
    packages = programs.npm(f"claude-sdk-{version}", f"@anthropic-ai/claude-agent-sdk@{version}").parent
    sdk, host = packages / "@anthropic-ai/claude-agent-sdk/sdk.mjs", programs.ROOT / "tests/rigs/agents/sdk_host.mjs"
    end = Step(held=True)
    prompt = claude.model.script(bash("touch made.txt"), end)
    terminal = claude.watch(claude.agent.terminal("node", host, sdk, prompt, policy))
    if policy == "ask":
        claude.answer(terminal, claude.rings("permission", terminal, "Allow Bash?"))
    claude.works_quietly(None, end)
    claude.ends_with("done", terminal, REPLY)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_an_agent_that_is_killed_at_a_prompt_is_an_error(claude, how):
    terminal = claude.open()
    terminal.enter("RUN:touch")
    prompt = claude.rings("permission", terminal, ASKS)
    claude.is_quiet(MIN_SECONDS)
    process_in(terminal).send_signal(how)
    assert "killed" in claude.ends_with("error")["body"]
    assert not claude.stands(prompt)


def test_one_conversation_in_two_terminals_is_two_sessions(claude):
    conversation = str(uuid.uuid4())
    first = claude.open("--session-id", conversation)
    first.enter("RUN:touch")
    first_prompt = claude.rings("permission", first, ASKS)
    second = claude.open("--resume", conversation)
    second.enter("RUN:ask")
    claude.answer(second, claude.rings("question", second, "Which colour?"), "Escape")
    claude.answer(first, first_prompt)


def test_two_containers_on_one_home_are_two_sessions_and_one_that_is_killed_is_missed(claude):
    one, other = (claude.open(wrapper=in_container()) for _ in range(2))
    assert len(list((claude.machine.home / ".claude/sessions").glob("*.json"))) == 1  # they share a pid
    prompts = []
    for terminal in (one, other):
        terminal.enter("RUN:build")
        prompts.append(claude.rings("permission", terminal, ASKS))
    claude.is_quiet()
    other.press("Enter")
    (claude.agent.project / "go").touch()
    claude.listener.withdrawn(prompts[1])
    other.shows(REPLY)
    claude.listener.until(lambda: claude.states() == ["finished", "waiting"])
    assert claude.stands(prompts[0])
    assert ASKS in one.screen()

    process_in(one).children()[0].kill()
    claude.listener.shown(kind="error", timeout=240)
    assert not claude.stands(prompts[0])


def test_an_agent_that_is_suspended_for_minutes_is_not_declared_dead(claude):
    terminal, reply = claude.open(wrapper=("sh", "-c", '"$@"; true', "-")), Step(held=True)
    terminal.enter(claude.model.script(reply))
    assert reply.asked.wait(60)
    workers = claude.machine.running("host.hook")
    everything = [*process_in(terminal).children(), *workers]
    assert workers
    for process in everything:
        process.suspend()
    claude.is_quiet(200)  # a missing heartbeat counts after three minutes
    for process in everything:
        process.resume()
    reply.release()
    claude.ends_with("done", terminal, REPLY)
