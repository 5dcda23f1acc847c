"""Payloads recorded from the real Claude Code, through the adapter and the tracker."""

import json
import re
from pathlib import Path

import pytest

from tailbell.common import home
from tailbell.core import events
from tailbell.core.settings import Settings
from tailbell.host.agents.claude import AGENT
from tests.rigs.replay import rings

TRACES = Path(__file__).parents[2] / "traces/claude"
EXPECTED = json.loads((TRACES / "expected.json").read_text())
MATCHERS = {hook.name: hook.matcher for hook in AGENT.hooks}
FRONT_ENDS = {
    "tui": {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"},
    "stdio": {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-vscode"},
    "print": {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"},
}
MARKER = "CANARY-41"
# All other strings in a payload may be what someone wrote, and get the marker.
HARMLESS = {"session_id", "cwd", "hook_event_name", "tool_name", "agent_id", "notification_type", "type", "status"}
HARMLESS |= {"permission_mode", "reason", "error", "trigger"}


def rows(name):
    return [json.loads(line) for line in (TRACES / f"{name}.jsonl").read_text().splitlines()]


def is_registered(payload):
    matcher = MATCHERS.get(payload["hook_event_name"])
    return matcher is not None and (
        not matcher or re.fullmatch(matcher, payload.get("tool_name") or payload["trigger"])
    )


def translated(name):
    found = []
    for number, row in enumerate(rows(name)):
        if row["payload"]["hook_event_name"] == "Interrupt":  # the moment when the status file turns idle
            event = found[-1].followed_by(events.RESTED)
        else:
            event = is_registered(row["payload"]) and AGENT.translate(row["payload"], Settings("", {}), 0)
        if event:
            found.append(event.but(id=str(number), time=row["t"]))
    return found


@pytest.mark.parametrize("name", EXPECTED["traces"])
def test_rings_as_listed(name, monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", FRONT_ENDS[name.partition("-")[0]])
    found, expected = rings(translated(name), EXPECTED["min_seconds"]), EXPECTED["traces"][name]
    assert [notice.kind for notice, _, _ in found] == [each["kind"] for each in expected]
    for (notice, shown, gone), each in zip(found, expected, strict=True):
        assert -0.06 <= shown - each["at"] <= (1.5 if notice.kind == "done" else 0.06)
        assert gone == (pytest.approx(each["gone"], abs=0.06) if "gone" in each else None)
        assert notice.project == "proj"


def planted(value, key=""):
    if isinstance(value, dict):
        free_text = key in ("tool_input", "tool_response")
        return {name: planted(each, "tool_input" if free_text else name) for name, each in value.items()}
    if isinstance(value, list):
        return [planted(each, key) for each in value]
    return f"{value} {MARKER}" if isinstance(value, str) and key not in HARMLESS else value


@pytest.mark.system
def test_nothing_that_anyone_wrote_is_stored_or_sent(installed):
    installed.configure(min_seconds=0, slow_command_seconds=1, background_agents=1)
    listener, session = installed.listen(), installed.session()
    names = [path.stem for path in TRACES.glob("*-*.jsonl") if path.stem != "status-file"]
    arguments = []
    for name in names:
        for payload in (planted(row["payload"]) for row in rows(name) if is_registered(row["payload"])):
            env = FRONT_ENDS[name.partition("-")[0]]
            installed.execute(
                "sh", "-c", session.command(payload["hook_event_name"]), input=json.dumps(payload), env=env
            )
        arguments += [each.as_dict(["cmdline"]) for each in installed.processes()]
    installed.session("last").ask()
    listener.shown(project="last")

    assert {"question", "permission"} <= set(listener.kinds)
    assert installed.faults() == []
    everything = [*installed.files().values(), *installed.files(), listener.lines, listener.log(), arguments]
    assert not any(MARKER in str(each) for each in everything)


def test_preview_shows_the_command_when_asked_for(installed):
    listener = installed.listen()
    installed.session("plain").ask("rm -r build")
    installed.session("shown", TAILBELL_PREVIEW="1").ask("rm -r build")
    assert listener.shown(project="shown")["body"].endswith("Bash · rm -r build")
    assert "rm -r" not in listener.shown(project="plain")["body"]
