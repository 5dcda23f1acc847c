"""What counts as unseen, and the forms in which `status` says so."""

import json
import shlex
from xml.etree import ElementTree as ET

import pytest

from tests.rigs.machine import HEADLESS


def line(machine):
    return machine.run("status", "--line").stdout.strip()


@pytest.mark.system
def test_an_end_counts_until_the_person_goes_to_it_prompts_again_or_closes_it(host_side):
    host = host_side
    host.session("short").prompt().stop()
    host.configure(min_seconds=0)
    host.session("muted", TAILBELL_MUTE="1").prompt().stop()
    host.session("closed").prompt().stop().send("SessionEnd", reason="prompt_input_exit")
    host.configure()
    zero = {"TAILBELL_MIN_SECONDS": "0"}
    host.session("batch", **HEADLESS, **zero).prompt().stop().send("SessionEnd", reason="other")
    again = host.session("again", **zero).prompt().stop()
    host.session("broken").prompt().fail()
    host.session("asking").prompt().ask()
    host.session("busy").prompt()
    assert line(host) == "1 waiting, 2 done, 1 failed, 1 working"
    sessions = json.loads(host.run("status", "--json").stdout)["sessions"]
    assert [(each["name"], each["kind"], each["seen"]) for each in sessions[:5]] == [
        ("asking", "permission", False),
        ("batch", "done", False),
        ("again", "done", False),
        ("broken", "error", False),
        ("busy", "", True),
    ]
    assert "permission: Bash" in host.run("status").stdout
    assert f'bash="{host.tailbell}"' in host.run("status", "--format", "swiftbar").stdout

    again.prompt()
    assert "batch has ended (done, took" in host.run("go", "bat").stdout
    assert f"It runs in {host.home}/broken on " in host.run("go", "broken", status=1).stderr
    assert line(host) == "1 waiting, 2 working"
    assert "batch" not in host.run("status").stdout


def test_names_stay_text_in_waybar_and_swiftbar(installed):
    name = '--<b>&x | bash=evil \\n "q"'
    session = installed.session()
    payload = {"event": "question", "session": "$(evil) 'x", "agent": "tool", "message": "secret"}
    installed.configure(preview=1)
    installed.run("hook", "generic", input=json.dumps(payload | {"cwd": f"/{name}".replace("\\", "")}))
    session.with_process()
    status = {"sessionId": session.id, "name": name, "nameSource": "user"}
    installed.write(f".claude/sessions/{session.agent.pid}.json", json.dumps(status))
    session.prompt()

    bar = json.loads(installed.run("status", "--format", "waybar").stdout)
    assert (bar["text"], bar["class"]) == ("1 waiting, 1 working", ["waiting", "working"])
    tooltip = ET.fromstring(f"<markup>{bar['tooltip']}</markup>")
    assert len(tooltip) == 0
    assert f"working: {name}" in tooltip.text

    menu = installed.run("status", "--format", "swiftbar").stdout
    title, rule, *items, remark = menu.splitlines()
    assert (title.partition(" |")[0], rule, len(items)) == ("1 waiting, 1 working", "---", 2)
    assert remark.startswith("No listener runs")
    assert "secret" not in menu + bar["tooltip"]
    for item, state in zip(items, ("waiting", "working"), strict=True):
        text, options = item.split("|")
        options = dict(word.split("=", 1) for word in shlex.split(options))
        assert text.startswith(f"{state}: --<b>&x")
        assert "\\" not in text
        assert options["param2"].replace("-", "").isalnum()
        went = installed.execute(options["bash"], options["param1"], options["param2"])
        assert "is out of reach" in went.stderr


def test_go_says_when_it_has_nowhere_or_too_many_places_to_go(installed):
    assert "nothing waits" in installed.run("go", status=1).stderr
    one, _ = installed.session("heron-a").prompt(), installed.session("heron-b").prompt()
    assert "fits 2 sessions: heron-b, heron-a" in installed.run("go", "heron", status=1).stderr
    assert "no session is called 'kite'" in installed.run("go", "kite", status=1).stderr
    for word in (one.id, one.id[:4], "HERON-A"):
        assert "heron-a is out of reach" in installed.run("go", word, status=1).stderr
