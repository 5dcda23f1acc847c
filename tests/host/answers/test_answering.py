"""Answers from the desktop, between a real follower and the real hooks, on Python 3.6."""

import json
import signal
import subprocess
import sys
import time

import pytest

from tailbell.core import wire
from tailbell.core.offers import ALLOW, ALWAYS, DENY, INBOX, MAX_CHARACTERS, PICK
from tests.rigs import programs
from tests.rigs.agents.answering import Asking, Follower, holders_of, permission_commands
from tests.rigs.machine import HEADLESS
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
PANEL = {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}


@pytest.fixture
def node(host_side):
    host_side.run("register", "--answer")
    return host_side


@pytest.fixture
def follower(node):
    return Follower(node)


def elsewhere():
    """What to put before a command so that it cannot see the agent's processes, as on another node."""
    return programs.debian("unshare", "util-linux"), "--pid", "--fork", "--kill-child", "--mount-proc"


def bash(command):
    return {"tool_input": {"command": command}}


def waiting_session(node):
    return node.session().with_process().set_status("waiting", time.time())


def test_register_says_what_it_means_and_can_be_undone(host_side):
    before = host_side.files()[".claude/settings.json"]
    assert "go with --approve" in host_side.run("register", "--answer", "--tools=Bash", status=1).stderr
    said = host_side.run("register", "--answer").stdout
    for fact in ("travels to your own computer", "notification history", "Whoever can write ~/.tailbell"):
        assert fact in said
    assert len(permission_commands(host_side)) == 2

    follower, asking = Follower(host_side), Asking(host_side)
    offer = follower.offer()
    host_side.run("register", "--no-answer")
    assert host_side.files()[".claude/settings.json"] == before
    assert follower.answer(offer, ALLOW).outcome == wire.REFUSED
    assert asking.decision() is None


@pytest.mark.parametrize("is_on_another_node", [False, True])
def test_the_text_lies_in_one_private_file_and_only_until_the_answer(node, is_on_another_node):
    follower, asking = Follower(node, *(elsewhere() if is_on_another_node else ())), Asking(node)
    offer = follower.offer("CANARY")
    (file,) = holders_of(node, "CANARY")
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert (offer.tool, offer.folder) == ("Bash", asking.session.cwd)
    assert [notice.offer for notice in follower.snapshot.notices.values()] == [offer.id]

    assert follower.answer(offer, ALLOW).outcome == wire.DONE
    assert asking.output() == {"behavior": "allow"}
    follower.offers(0)
    assert list(file.parent.iterdir()) == holders_of(node, "CANARY") == node.faults() == []


def test_an_answer_to_one_of_several_prompts_leaves_the_rest_open(node, follower):
    session = waiting_session(node)
    first, second, third = (Asking(node, session=session, **bash(f"step {n}")) for n in (1, 2, 3))
    follower.offers(3)
    assert follower.answer(follower.offer("step 2"), ALLOW).outcome == wire.DONE
    assert second.decision() == "allow"
    until(lambda: [len(each.prompts) for each in follower.snapshot.activities.values()] == [2])
    assert first.hook.poll() is third.hook.poll() is None
    follower.answer(follower.offer("step 3"), DENY)
    assert third.output() == {"behavior": "deny", "message": "The user denied this from their desktop."}
    follower.answer(follower.offer("step 1"), ALLOW)
    assert first.decision() == "allow"


@pytest.mark.parametrize("next_command", ["step 1", "step 2"])
def test_after_a_denial_the_next_prompt_of_the_batch_has_the_banner(node, follower, next_command):
    session = waiting_session(node)
    first = Asking(node, session=session, **bash("step 1"))
    follower.answer(follower.offer(), DENY)
    assert first.decision() == "deny"
    follower.offers(0)
    Asking(node, session=session, **bash(next_command))
    offer = follower.offer(next_command)
    until(lambda: [notice.offer for notice in follower.snapshot.notices.values()] == [offer.id])


def test_an_answer_that_is_altered_repeated_or_replayed_does_nothing(node, follower):
    asking, other = Asking(node), Asking(node, **bash("true"))
    offer, others = follower.offer("CANARY"), follower.offer("true")
    good = offer.answer(ALLOW, INBOX)
    for bad in (good.but(offer=others.id), good.but(digest=""), good.but(choice=ALWAYS), good.but(picks="0")):
        assert follower.give(bad).outcome == wire.REFUSED
    replies = [follower.send(offer.answer(choice, INBOX)) for choice in (DENY, ALLOW)]
    assert [until(reply).outcome for reply in replies] == [wire.DONE, wire.REFUSED]
    assert asking.decision() == "deny"

    asking.session.send("PostToolBatch")
    follower.offers(1)
    again = Asking(node, session=asking.session)  # the very same command
    follower.offers(2)
    assert "answered or closed before" in follower.give(good).reason
    assert again.hook.poll() is other.hook.poll() is None


def test_the_keyboard_wins_and_takes_the_offer_and_the_hook_with_it(node, follower):
    asking = Asking(node, session=waiting_session(node))
    offer = follower.offer()
    asking.session.set_status("busy", time.time())
    assert follower.answer(offer, DENY).outcome == wire.REFUSED
    assert asking.decision() is None
    follower.offers(0)
    assert holders_of(node, "CANARY") == []


def test_the_person_is_told_if_a_call_that_they_denied_has_run(node, follower):
    def reasons():
        return [notice.reason for notice in follower.snapshot.notices.values()]

    heeded = Asking(node, session=waiting_session(node))
    follower.answer(follower.offer(), DENY)
    assert heeded.decision() == "deny"
    heeded.session.send("PostToolBatch")
    until(lambda: not list(node.home.glob(".tailbell/waiting/*")))
    assert reasons() == []

    # The agent's state cannot show that one of two dialogs was answered at the keyboard.
    ignored = Asking(node, session=heeded.session)
    follower.answer(follower.offer(), DENY)
    ignored.session.set_status("busy", time.time())
    until(lambda: reasons() == [])
    ignored.session.answer("rm CANARY-41")
    until(lambda: reasons() == ["ran_before_denial"])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_offer_does_not_outlive_its_hook(node, how):
    follower, asking = Follower(node, *elsewhere()), Asking(node)
    offer = follower.offer()
    asking.signal(how)
    assert follower.answer(offer, ALLOW).outcome == wire.REFUSED
    follower.offers(0)
    assert [notice.offer for notice in follower.snapshot.notices.values()] == [""]
    assert asking.output() is None
    assert holders_of(node, "CANARY") == []


@pytest.mark.parametrize("next_to_run", ["hook", "follower", "command"])
def test_the_text_that_a_kill_leaves_is_removed_by_whatever_runs_next(node, next_to_run):
    Asking(node)
    until(lambda: holders_of(node, "CANARY"))
    processes = node.processes()
    for process in processes:
        process.suspend()
    for process in processes:
        process.kill()
    until(lambda: not node.processes())
    assert holders_of(node, "CANARY")
    runs = {"hook": node.session().prompt, "follower": lambda: Follower(node), "command": lambda: node.run("status")}
    runs[next_to_run]()
    until(lambda: not holders_of(node, "CANARY"))


def test_a_lost_link_decides_nothing_and_the_next_can_answer(node, follower):
    asking = Asking(node, env={"TAILBELL_APPROVE_TTL": "0"})
    offer = follower.offer()
    follower.cut()
    node.run("mute")
    for file in holders_of(node, "CANARY"):
        file.unlink()  # as another node does, while a job is suspended
    follower = Follower(node)
    assert follower.offer() == offer
    assert follower.answer(offer, ALLOW).outcome == wire.DONE
    assert asking.decision() == "allow"


def test_an_answer_that_was_reported_as_not_taken_is_not_taken_later(node, follower):
    asking, offer = Asking(node), follower.offer()
    asking.signal(signal.SIGSTOP)
    assert follower.answer(offer, ALLOW).outcome == wire.REFUSED
    asking.signal(signal.SIGCONT)
    assert follower.answer(offer, DENY).outcome == wire.DONE
    assert asking.decision() == "deny"


def test_no_hook_waits_where_it_would_hold_the_dialog_back_or_none_can_open(node, follower):
    cases = [
        Asking(node, agent_id="a1"),
        Asking(node, env=HEADLESS),
        Asking(node, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}),
        Asking(node, env=PANEL | {"CLAUDE_CODE_SESSION_ATTENDED": "0"}),
        Asking(node, env={"TAILBELL_ANSWER": "0"}),
        Asking(node, "AskUserQuestion", tool_input={"questions": [{"question": "Its name?"}]}),
    ]
    assert [each.decision() for each in cases] == [None] * len(cases)
    in_panel = Asking(node, env=PANEL, agent_id="a1")
    (offer,) = follower.offers(1)
    follower.answer(offer, ALLOW)
    assert in_panel.decision() == "allow"
    assert node.faults() == []


def test_codex_gets_no_waiting_hook_since_it_would_lock_the_keyboard_out(installed):
    installed.install("codex")
    before = {name: content for name, content in installed.files().items() if name.startswith(".codex")}
    assert "Codex" not in installed.run("register", "--answer").stdout
    installed.install("codex")
    assert before
    assert before.items() <= installed.files().items()


def test_a_banner_has_no_offer_while_its_denial_would_go_for_other_prompts_too(installed):
    installed.install("opencode")
    installed.run("register", "--answer")
    follower, agent = Follower(installed), installed.start("sleep", "600")

    def ask(number):
        asked = {"id": f"per_{number}", "sessionID": "ses_1", "permission": "bash"}
        payload = json.dumps({"type": "permission.asked", "properties": asked, "input": {"command": "ls"}})
        for module in ("hook", "answers.waiting_hook"):
            code = f"from tailbell.host.{module} import main; main('opencode', '{agent.pid}')"
            installed.start(sys.executable, "-c", code, stdin=subprocess.PIPE).stdin.raw.write(payload.encode())
        follower.offers(number)
        return [notice.offer for notice in follower.snapshot.notices.values()]

    assert ask(1) == list(follower.snapshot.offers)
    assert ask(2) == [""]


def test_a_long_request_arrives_whole_and_one_over_the_limit_can_only_be_denied(node, follower):
    content = '雨"\\\U0001f426' * (MAX_CHARACTERS // 4 - 20)
    Asking(node, "Write", tool_input={"file_path": "a.txt", "content": content})
    assert [part.text for part in follower.offer("a.txt").parts] == ["a.txt", content]

    huge = Asking(node, "Write", tool_input={"file_path": "b.txt", "content": "x" * MAX_CHARACTERS})
    offer = follower.offer("is_too_large")
    assert offer.parts == []
    assert follower.answer(offer, ALLOW).outcome == wire.REFUSED
    assert follower.answer(offer, DENY).outcome == wire.DONE
    assert huge.decision() == "deny"


def test_questions_are_answered_with_the_agents_own_labels(node, follower):
    options = [{"label": label, "description": ""} for label in ("Red", "Green", "Blue")]
    questions = [{"question": f"Colour {n}?", "options": options, "multiSelect": bool(n)} for n in (0, 1)]
    asking, offer = Asking(node, "AskUserQuestion", tool_input={"questions": questions}), follower.offer()
    for wrong in ([[0]], [[0, 1], [0]], [[3], [0]], [[-1], [0]], [[0], []], [[0], [1, 1]]):
        assert follower.answer(offer, PICK, *wrong).outcome == wire.REFUSED
    assert follower.answer(offer, ALLOW).outcome == wire.REFUSED
    follower.answer(offer, PICK, [1], [2, 0])
    answers = {"Colour 0?": "Green", "Colour 1?": "Red, Blue"}
    assert asking.output() == {"behavior": "allow", "updatedInput": {"questions": questions, "answers": answers}}


def test_a_listener_that_cannot_answer_is_sent_no_request(node, follower):
    older = Follower(node, hello=wire.Hello(protocol=1, can="go"))
    Asking(node)
    follower.offer()
    until(lambda: older.snapshot.notices)
    assert b"CANARY" not in older.heard
