"""Where Claude Code's status file never turns to rest. The files are as 2.1.358 wrote them."""

import json

import pytest

from tailbell.common import home
from tailbell.core.events import Event
from tailbell.core.settings import Settings
from tailbell.host import agents

STOP = Event(session="13d24275", pid=13144)


@pytest.fixture
def write(tmp_path, monkeypatch):
    session = {"CLAUDE_CODE_SESSION_ID": STOP.session, "CLAUDE_PID": str(STOP.pid)}
    monkeypatch.setattr(home, "ENVIRON", session | {"CLAUDE_CONFIG_DIR": str(tmp_path)})

    def write_json(path, **content):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(json.dumps(content))

    return write_json


@pytest.mark.parametrize(("reason", "hooks_decide"), [("dialog open", True), ("permission prompt", False)])
def test_hooks_decide_while_a_menu_is_open(write, reason, hooks_decide):
    write("sessions/13144.json", status="waiting", waitingFor=reason)
    assert (agents.load("claude").status(STOP) is None) == hooks_decide
    assert agents.load("claude").dialog_status(STOP).state == "waiting"


@pytest.mark.parametrize(
    ("tern", "hooks_decide"), [({"isActive": False}, True), ({"isActive": True}, False), ({}, False)]
)
def test_hooks_decide_once_every_teammate_in_a_pane_rests(write, tern, hooks_decide):
    members = [
        {"backendType": "in-process"},
        {"backendType": "tmux", "isActive": False},
        {"backendType": "tmux"} | tern,
    ]
    write("sessions/13144.json", status="busy")
    write("teams/session-13d24275/config.json", leadSessionId=STOP.session, members=members)
    write("teams/another/config.json", leadSessionId="another", members=members[:2])
    assert (agents.load("claude").status_at_stop(STOP) is None) == hooks_decide


def test_the_list_of_agents_opens_no_prompt_of_its_own(write):
    payload = {"session_id": STOP.session, "hook_event_name": "Notification", "notification_type": "agent_needs_input"}
    payload["message"] = "errand needs your input: approve Bash: touch a"
    assert agents.load("claude").translate(payload, Settings("", {}), 0) is None
    write("sessions/13144.json", status="waiting", waitingFor="dialog open")
    assert agents.load("claude").translate(payload, Settings("", {}), 0).kind == "question"
