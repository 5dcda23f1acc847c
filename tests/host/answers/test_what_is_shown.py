"""What Claude Code's requests look like to the person, and which of them fit on a banner."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailbell.core import wire
from tailbell.core.notices import Snapshot
from tailbell.core.offers import ALLOW, ALWAYS, DENY, DIFF, INBOX, Offer
from tailbell.core.records import from_json, to_json
from tailbell.desk import showing
from tailbell.host.agents.claude_dialog import ClaudeDialog
from tailbell.host.agents.opencode_dialog import OpenCodeDialog

RULE = {"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": [{"toolName": "Bash"}]}
MODE = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def offer_of(tool, suggestions=None, **fields):
    return ClaudeDialog({"tool_name": tool, "tool_input": fields, "permission_suggestions": suggestions}).offer()


def question(text="Which colour?", *labels, **more):
    return {"question": text, "header": "Colour", "options": [{"label": each} for each in labels or "RB"]} | more


def test_every_field_is_shown_whether_it_is_known_or_not():
    offer = offer_of("Bash", command="ls", dangerouslyDisableSandbox=True, novel={"deep": ["雨"]})
    assert {part.label: "".join(part.text.split()) for part in offer.parts} == {
        "command": "ls",
        "dangerouslyDisableSandbox": "true",
        "novel": '{"deep":["雨"]}',
    }


@given(st.text("ab\n+- \r"), st.text("ab\n+- \r"))
def test_an_edits_diff_has_both_texts_whole(old, new):
    diff = offer_of("Edit", file_path="a", old_string=old, new_string=new).parts[-1]
    assert diff.form == DIFF
    for text, sign in ((old, "-"), (new, "+")):
        assert "\n".join(line[1:] for line in diff.text.split("\n") if line[0] in (sign, " ")) == text


def test_from_now_on_names_each_change_and_where_it_is_stored():
    rules = RULE | {"rules": [{"toolName": "Bash", "ruleContent": "make:*"}, {"toolName": "Read"}]}
    folders = {"type": "addDirectories", "directories": ["/data"], "destination": "userSettings"}
    offer = offer_of("Bash", [rules, folders, MODE], command="make")
    assert offer.choices == (ALLOW, ALWAYS, DENY)
    assert [(change.text, change.label) for change in offer.changes] == [
        ("Add the allow rule Bash(make:*)", "the project's .claude/settings.local.json"),
        ("Add the allow rule Read, for every use of that tool", "the project's .claude/settings.local.json"),
        ("Give access to the folder /data", "your own settings.json, for every project"),
        ("Set the permission mode to acceptEdits", "this session only"),
    ]


@pytest.mark.parametrize(
    "unknown",
    [
        MODE | {"type": "disableSandbox"},
        MODE | {"destination": "cloud"},
        MODE | {"forever": True},
        MODE | {"mode": 3},
        RULE | {"rules": [{"toolName": "Bash", "scope": "all"}]},
        RULE | {"rules": "Bash"},
        "setMode",
    ],
)
def test_from_now_on_is_not_offered_if_any_suggestion_is_not_understood(unknown):
    assert offer_of("Bash", [MODE, unknown], command="make").choices == (ALLOW, DENY)


@pytest.mark.parametrize(
    "questions",
    [[], [question(), question()], [question("Which?", "A", "A")], [question(), "?"], [question(options=[])]],
)
def test_questions_that_picking_cannot_answer_are_left_to_the_agents_dialog(questions):
    assert offer_of("AskUserQuestion", questions=questions) is None


@pytest.mark.parametrize("char", "\x1b\r\t\x7f\x9b\xa0\xad\u200b\u202e\u2066\u2028\u3164\ufe0f\ufeff\U000e0041\ud800")
def test_what_cannot_be_seen_becomes_an_escape(char):
    shown = showing.escaped(f"a{char}雨")
    assert shown.startswith("a\\")
    assert shown[:-1].isascii()
    assert shown[-1] == "雨"
    assert showing.banner_line(offer_of("Bash", command=f"a{char}b")) == ""


@pytest.mark.parametrize(
    ("offer", "line"),
    [
        (offer_of("Bash", command="x" * 60, description="Harmless"), "Bash: " + "x" * 60),
        (offer_of("Read", file_path="/etc/hosts"), "Read: /etc/hosts"),
        (offer_of("mcp__docs__find", query="swifts"), "mcp__docs__find query: swifts"),
        (offer_of("AskUserQuestion", questions=[question()]), "Which colour?"),
        (offer_of("Bash", command="x" * 61), ""),
        (offer_of("Bash", command="雨" * 31), ""),
        (offer_of("Bash", command="ls\nrm x"), ""),
        (offer_of("Bash", command="rm 'a  b'"), ""),
        (offer_of("Bash", command="mv א ב"), ""),
        (offer_of("Bash", command="ls", dangerouslyDisableSandbox=True), ""),
        (offer_of("mcp__db__drop", table="a", description="all of it"), ""),
        (offer_of("Write", file_path="a", content="b"), ""),
        (offer_of("Edit", file_path="a", old_string="b", new_string="c"), ""),
        (offer_of("AskUserQuestion", questions=[question(multiSelect=True)]), ""),
        (offer_of("AskUserQuestion", questions=[question(), question("And?")]), ""),
        (offer_of("AskUserQuestion", questions=[question("Which?", "A", "B" * 21)]), ""),
    ],
)
def test_a_banner_takes_only_a_request_that_it_can_show_whole(offer, line):
    assert showing.banner_line(offer) == line


def test_a_reader_that_cannot_show_a_field_cannot_answer():
    newer = offer_of("Bash", command="ls").but(id="1")
    vars(newer)["warning"] = "from a later version"
    as_read = Offer.read(from_json(to_json(newer).encode()))
    assert not newer.accepts(as_read.answer(ALLOW, INBOX))


@given(st.text(st.characters(exclude_categories=())), st.sampled_from([1, 3000]))
def test_an_offer_crosses_the_link_with_its_digest(text, times):
    sent, mirror = Snapshot({}, {}, 0.0), wire.Mirror()
    offer = offer_of("Bash", command=text[:30] * times).but(id="1")
    sent.offers = {"1": offer}
    *pieces, end = wire.Decoder().feed(wire.changes(Snapshot({}, {}, 0.0), sent))
    for piece in pieces:
        mirror.add(piece)
    assert offer.accepts(mirror.snapshot(end).offers["1"].answer(ALLOW, INBOX))


def test_opencodes_request_is_its_tools_whole_input_and_not_the_pieces_that_its_event_has():
    asked = {"action": "shell", "resources": ["ls", "wc"], "save": ["ls *"]}
    payload = {"type": "permission.asked", "properties": asked}
    assert OpenCodeDialog(payload).offer() is None
    offer = OpenCodeDialog(payload | {"input": {"command": "ls | wc >count"}}).offer()
    assert showing.banner_line(offer) == "shell: ls | wc >count"
    assert [change.text for change in offer.changes] == ["Allow shell for ls *"]
    elsewhere = OpenCodeDialog(payload | {"input": {"command": "ls", "workdir": "/etc"}}).offer()
    assert showing.banner_line(elsewhere) == ""
