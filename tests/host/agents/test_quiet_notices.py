"""The two notices that must be asked for: a slow command has ended, and one background agent has."""

import json

import pytest

from tests.rigs.desk.seats import Pty, Seat
from tests.rigs.waiting import until


def agent_ends(session, agent_id, *listed):
    """Claude Code still lists an agent as running when it reports its end."""
    tasks = [{"id": each, "type": "subagent", "status": "running", "description": "CANARY"} for each in listed]
    return session.send("SubagentStop", agent_id=agent_id, background_tasks=tasks, last_assistant_message="CANARY")


def titles(listener, machine):
    """All that rang before a sentinel did."""
    listener.shown(session=machine.session("sentinel").prompt().ask().id)
    return [show["title"] for show in listener.shows if show["project"] != "sentinel"]


def test_both_are_off_by_default(installed):
    listener, session = installed.listen(), installed.session().prompt().ask()
    listener.shown(kind="permission")  # so that tool hooks do run
    agent_ends(session.answer("sleep 999", duration_ms=999_000), "a1", "a1")
    assert titles(listener, installed) == ["heron: needs your permission"]


@pytest.mark.parametrize("hook", ["PostToolUse", "PostToolUseFailure"])
def test_a_slow_command_is_told_without_its_text_until_the_next_prompt(installed, hook):
    installed.configure(slow_command_seconds=30)
    listener, session = installed.listen(), installed.session().prompt()
    session.answer(duration_ms=29_999).answer(duration_ms="long")
    session.send("PostToolUse", tool_name="WebFetch", tool_input={}, duration_ms=90_000)
    assert titles(listener, installed) == []

    session.send(hook, tool_name="Bash", tool_input={"command": "make CANARY"}, duration_ms=95_000)
    show = listener.shown(kind="info", title="heron: a slow command ended")
    assert "1 min 35 s" in show["body"]
    assert not any(b"make CANARY" in content for content in installed.files().values())
    session.prompt()
    listener.withdrawn(show)


def test_a_slow_command_answers_its_own_prompt_and_gives_way_to_done(installed):
    installed.configure(slow_command_seconds=30, min_seconds=0)
    listener, session = installed.listen(), installed.session().prompt().ask()
    prompt = listener.shown(kind="permission")
    session.answer(duration_ms=60_000)
    listener.withdrawn(prompt)
    aside = listener.shown(kind="info")
    session.stop()
    listener.shown(kind="done")
    listener.withdrawn(aside)


def test_neither_takes_the_place_of_an_open_prompt(installed):
    installed.configure(slow_command_seconds=30, background_agents=1)
    listener, session = installed.listen(), installed.session().prompt().ask()
    prompt = listener.shown(kind="permission")
    agent_ends(session.answer("another command", duration_ms=60_000), "a1", "a1")
    assert titles(listener, installed) == ["heron: needs your permission"]
    assert not listener.matching(action="withdraw", id=prompt["id"])


def test_each_background_agent_is_told_and_done_still_rings_once(installed):
    installed.configure(background_agents=1, min_seconds=0)
    listener, session = installed.listen(), installed.session().prompt().stop("subagent", "subagent")
    agent_ends(session, "claudes-own-helper", "task0", "task1")
    assert titles(listener, installed) == []

    for count, (ending, *others) in enumerate([("task0", "task1"), ("task1",)], 1):
        agent_ends(session, ending, ending, *others)
        listener.until(lambda count=count: len(listener.matching(kind="info")) == count)
        session.send("UserPromptSubmit", prompt="<task-notification>").stop(*["subagent"] * len(others))
    done = listener.shown(kind="done")
    assert titles(listener, installed) == ["heron: a background agent ended"] * 2 + [done["title"]]
    assert "CANARY" not in json.dumps(listener.lines)


def test_the_sessions_end_withdraws_it_and_lets_tool_hooks_rest_again(installed):
    installed.configure(slow_command_seconds=1)
    listener, session = installed.listen(), installed.session().prompt().answer(duration_ms=5000)
    show = listener.shown(kind="info")
    session.send("SessionEnd", reason="prompt_input_exit")
    listener.withdrawn(show)
    assert list(installed.home.glob(".tailbell/waiting/*")) == []


@pytest.mark.system
def test_they_make_no_sound(installed):
    installed.configure(slow_command_seconds=1, background_agents=1, channels="terminal")
    listener, seat = installed.listen(), Seat(installed)
    terminal = Pty(installed, *seat.command)
    session = seat.session().prompt().answer(duration_ms=5000)
    listener.shown(title="heron: a slow command ended")
    agent_ends(session, "a1", "a1")
    listener.shown(title="heron: a background agent ended")
    session.fail()
    until(lambda: terminal.text)
    assert terminal.text == "\a"
