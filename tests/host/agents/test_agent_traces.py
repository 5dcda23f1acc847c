"""Payloads recorded from the real agents other than Claude Code."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from tailbell.common import home
from tailbell.core.settings import Settings
from tailbell.host import agents
from tests.rigs.agents.others import command_lines, node
from tests.rigs.replay import rings

TRACES = Path(__file__).parents[2] / "traces/agents"
EXPECTED = json.loads((TRACES / "expected.json").read_text())
WITH_PLUGIN = ("opencode", "kilo", "pi")  # these go through it, which needs Node
NAMES = [pytest.param(name, marks=[pytest.mark.system] * name.startswith(WITH_PLUGIN)) for name in EXPECTED["traces"]]
MARKER = "CANARY-41"
# All other strings in a payload may be what someone wrote, and get the marker.
HARMLESS = {
    "session_id",
    "sessionId",
    "sessionID",
    "agent_id",
    "agentId",
    "parent_agent_id",
    "parentAgentId",
    "parentID",
}
HARMLESS |= {"id", "requestID", "prompt_id", "cwd", "hook_event_name", "notification_type", "type", "errorContext"}
HARMLESS |= {"hookName", "rootSessionId", "rootPath", "name", "notificationType", "subagentId", "parent_session_id"}


def rows(name):
    return [json.loads(line) for line in (TRACES / f"{name}.jsonl").read_text().splitlines()]


def agent_of(name):
    return name.partition("-")[0].rstrip("2")


def through_plugin(recorded, host="opencode"):
    with tempfile.NamedTemporaryFile("w") as plugin:
        plugin.write(agents.load(agent_of(host)).registration().text)
        plugin.flush()
        command = [node(), Path(__file__).parents[2] / "rigs/agents/plugin_host.mjs", plugin.name, host]
        lines = "\n".join(map(json.dumps, recorded))
        output = subprocess.run(command, input=lines, capture_output=True, text=True, env={}, check=True).stdout
    return list(map(json.loads, output.splitlines()))


def deliveries(name):
    """As (the agent whose hook is run, the time, the payload)."""
    agent = agent_of(name)
    if agent in WITH_PLUGIN:
        return [(agent, row["t"], row["payload"]) for row in through_plugin(rows(name), name.partition("-")[0])]
    return [
        ("claude" if row["argv"][0].startswith("claude") else agent, row["t"], row["payload"]) for row in rows(name)
    ]


def translated(delivered):
    found = ((agents.load(hook).translate(payload, Settings("", {}), 0), time) for hook, time, payload in delivered)
    return [event.but(id=str(number), time=time) for number, (event, time) in enumerate(found) if event]


def test_every_recording_has_an_expected_result():
    assert {path.stem for path in TRACES.glob("*.jsonl")} == set(EXPECTED["traces"])


@pytest.mark.parametrize("name", NAMES)
def test_rings_as_listed(name):
    events, expected = translated(deliveries(name)), EXPECTED["traces"][name]
    found = rings(events, EXPECTED["min_seconds"])
    assert [notice.kind for notice, _, _ in found] == [each["kind"] for each in expected["rings"]]
    for (_, shown, gone), each in zip(found, expected["rings"], strict=True):
        assert shown == pytest.approx(each["at"] + each.get("wait", 0), abs=0.02)
        assert gone == (pytest.approx(each["gone"], abs=0.02) if "gone" in each else None)
    assert [notice.kind for notice, _, _ in rings(events, 0)].count("done") == expected["finishes"]
    assert all(event.agent == agent_of(name) for event in events)
    assert all(event.project == ("" if event.type == "answered" else "proj") for event in events)


@pytest.mark.parametrize(
    "name", ["codex-permission", "gemini-permission", "qwen-permission", "copilot-minimal-config", "grok-permission"]
)
def test_a_payload_at_claude_codes_hook_keeps_its_own_agents_name(name):
    own = translated(deliveries(name))
    assert translated([("claude", time, payload) for _, time, payload in deliveries(name)]) == own
    assert own


@pytest.mark.parametrize(
    ("payload", "environ"),
    [
        ({"session_id": "k7", "prompt_id": "p1"}, {}),
        ({"session_id": "k7", "cwd": "/proj"}, {"DEVIN_PROJECT_DIR": "/proj", "CLAUDE_CODE_SESSION_ID": "outer"}),
    ],
)
def test_devin_never_rings_as_claude_code(payload, environ, monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", environ)
    assert translated([("claude", 0, payload | {"hook_event_name": "Stop"})]) == []


def test_an_empty_variable_proves_nothing(monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", {"CLAUDE_CODE_SESSION_ID": ""})
    payload = {"hook_event_name": "stop", "conversation_id": "k7", "cursor_version": "2.4"}
    assert [event.agent for event in translated([("claude", 0, payload)])] == ["cursor"]


def test_claude_code_stays_itself_whatever_fields_it_gains_and_whoever_started_it(monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", {"CLAUDE_CODE_SESSION_ID": "k7", "DEVIN_PROJECT_DIR": "/proj"})
    payload = {"hook_event_name": "Stop", "session_id": "k7", "cwd": "/proj", "timestamp": 1, "turn_id": "t1"}
    assert [event.agent for event in translated([("claude", 0, payload)])] == ["claude"]


def planted(value, key=""):
    if isinstance(value, dict):
        return {name: planted(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [planted(each, key) for each in value]
    return (
        f"{value} {MARKER}"
        if isinstance(value, str) and value not in ("", "end_turn") and key not in HARMLESS
        else value
    )


@pytest.mark.system
@pytest.mark.parametrize(
    "agent", ["codex", "gemini", "qwen", "copilot", "opencode", "pi", "kimi", "kilo", "vibe", "grok", "cline"]
)
def test_nothing_that_anyone_wrote_is_stored_or_sent(host_side, agent):
    arguments = []
    for name in (name for name in EXPECTED["traces"] if name.startswith(agent)):
        for _, _, payload in deliveries(name):
            host_side.execute("sh", host_side.home / ".tailbell/hook.sh", agent, input=json.dumps(planted(payload)))
        arguments += command_lines(host_side)

    files = host_side.files()
    journal = b"".join(content for path, content in files.items() if "/journal/" in path)
    assert all(f'"type":"{type_}"'.encode() in journal for type_ in ("started", "blocked", "answered", "stopped"))
    assert host_side.faults() == []
    assert not any(MARKER in str(each) for each in [*files, *files.values(), arguments])
