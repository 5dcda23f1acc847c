"""The installer edits someone else's file, and gives it back."""

import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tailbell.common.files import Changes
from tailbell.host.agents.claude import AGENT
from tailbell.host.registration.hook_commands import hook_command
from tailbell.host.registration.hook_file import HookFile, hook_group

SETTINGS = ".claude/settings.json"
LEDGER = {"hooks": [{"type": "command", "command": "lint-ledger"}]}
THEIRS = {"model": "雨燕", "hooks": {"Stop": [LEDGER], "SessionStart": [], "Notification": []}, "cost": 1.50}
KNOWN_TO_2_1_160 = """PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit SessionStart
SessionEnd Stop StopFailure SubagentStart SubagentStop PermissionRequest Elicitation ElicitationResult
PreCompact PostCompact"""
INSTALL = ("install", "--no-service", "--no-trial")


@pytest.mark.parametrize(
    "original",
    [
        json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
        json.dumps(THEIRS, separators=(",", ":")),
        "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"),
        '{\n    "cost": 1.50,\n    "hooks": {\n    }\n}\n\n',
        "{ }",
        "",
    ],
    ids=["plain", "one line", "notepad", "empty hooks", "empty object", "empty file"],
)
def test_a_second_install_changes_no_byte_and_uninstall_gives_all_back(laptop, original):
    file = laptop.write(SETTINGS, original)
    before = laptop.files()
    assert f"registered {len(AGENT.hooks)} hooks in ~/{SETTINGS}" in laptop.run(*INSTALL).stdout
    content, once = json.loads(file.read_bytes()), laptop.files()
    assert set(content["hooks"]) <= set(KNOWN_TO_2_1_160.split())
    if "lint-ledger" in original:
        assert list(content) == list(THEIRS)
        assert [group == LEDGER for group in content["hooks"]["Stop"]] == [True, False]

    assert "already set up" in laptop.run(*INSTALL).stdout
    assert laptop.files() == once
    laptop.run("uninstall")
    assert laptop.files() == before


_VALUES = st.recursive(st.none() | st.integers() | st.text(max_size=6), lambda inner: st.lists(inner, max_size=2))
_HOOKS = st.dictionaries(st.sampled_from(["Stop", "Notification", "Other"]), st.lists(st.just(LEDGER), max_size=2))
_DOCUMENTS = st.dictionaries(st.text(max_size=4), _VALUES, max_size=3).flatmap(
    lambda others: st.just(others) | _HOOKS.map(lambda hooks: others | {"hooks": hooks})
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_DOCUMENTS, st.sampled_from([None, 0, 2, "\t"]), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_install_then_uninstall_gives_back_any_file(tmp_path, document, indent, sort, newline):
    original = json.dumps(document, indent=indent, sort_keys=sort, ensure_ascii=sort).replace("\n", newline).encode()
    file, memo, ours = tmp_path / "settings.json", {}, hook_group(hook_command("any"))
    file.write_bytes(original)
    registration = HookFile(str(file), {"Stop": ours, "Notification": ours})
    registration.add(Changes(), memo)
    hooks = document.get("hooks", {})
    added = {event: [*hooks.get(event, []), ours] for event in ("Stop", "Notification")}
    assert json.loads(file.read_bytes()) == document | {"hooks": hooks | added}
    assert registration.is_current()
    registration.remove(Changes(), memo)
    assert file.read_bytes() == original


def test_what_the_user_changed_after_install_stays(laptop):
    laptop.install()
    file = laptop.home / SETTINGS
    content = json.loads(file.read_text()) | {"theme": "dark"}
    content["hooks"]["Stop"][0]["hooks"] += LEDGER["hooks"]
    file.write_text(json.dumps(content))
    laptop.write(".tailbell/config", "TAILBELL_SOUND=0\n")
    assert "Kept your settings" in laptop.run("uninstall").stdout
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [LEDGER]}, "theme": "dark"}
    assert sorted(laptop.files()) == [SETTINGS, ".tailbell/config"]


def test_a_fresh_home_is_left_empty(laptop):
    laptop.install()
    laptop.session().with_process().prompt().ask()
    laptop.run("uninstall")
    assert list(laptop.home.iterdir()) == []


def test_a_symlink_and_its_targets_mode_stay(laptop):
    target = laptop.write("dots/agent.json", "{}\n")
    target.chmod(0o640)
    link = laptop.home / SETTINGS
    link.parent.mkdir()
    link.symlink_to("../dots/agent.json")
    for command, has_hooks in ((INSTALL, True), (["uninstall"], False)):
        laptop.run(*command)
        assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
        assert ("hooks" in target.read_text()) == has_hooks
    assert os.listdir(target.parent) == ["agent.json"]


def test_a_read_only_file_is_refused_with_the_lines_to_paste(laptop):
    file = laptop.write(SETTINGS, "{}")
    file.chmod(0o444)
    message = laptop.run(*INSTALL, status=1).stderr
    assert "read-only" in message
    assert len(json.loads(message[message.index("{") :])["hooks"]) == len(AGENT.hooks)
    assert file.read_text() == "{}"


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ('{\n "deny": ["rm"],\n}', "line "),
        ('{\n // mine\n "a": 1}', "line 2, column 2"),
        ("[]", "line 1"),
        ('{"hooks": []}', '"hooks"'),
        ('{"hooks": {"Stop": {}}}', '"Stop"'),
    ],
)
def test_a_file_that_does_not_parse_is_left_alone(laptop, content, place):
    file = laptop.write(SETTINGS, content)
    message = laptop.run(*INSTALL, status=1).stderr
    assert f"~/{SETTINGS}" in message
    assert place in message
    assert file.read_text() == content


def test_hooks_of_the_bash_tailbell_and_of_an_older_version_are_replaced(laptop):
    bash = {"type": "command", "command": "/home/u/.tailbell/bin/tailbell-notify stop"}
    older = {"hooks": [{"type": "command", "command": 'sh "$HOME/.tailbell/hook.sh" claude'}]}
    hooks = {"Stop": [{"hooks": [bash, *LEDGER["hooks"]]}, older], "Gone": [older]}
    file = laptop.write(SETTINGS, json.dumps({"hooks": hooks}))
    assert "tailbell-notify" in laptop.run(*INSTALL).stdout
    assert "tailbell-notify" not in file.read_text()
    assert file.read_text().count("hook.sh") == len(AGENT.hooks)
    laptop.run("uninstall")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [LEDGER]}}


def test_a_command_of_the_users_that_also_calls_the_bash_tailbell_stays(laptop):
    mixed = {"hooks": [{"type": "command", "command": "make lint; ~/bin/tailbell-notify stop"}]}
    file = laptop.write(SETTINGS, json.dumps({"hooks": {"Stop": [mixed]}}))
    assert "rings twice" in laptop.run(*INSTALL).stdout
    assert json.loads(file.read_text())["hooks"]["Stop"][0] == mixed


def test_an_interpreter_that_does_not_start_is_replaced(laptop):
    laptop.use_python(laptop.bin / "false")
    assert "It works" in laptop.run("install").stdout


def test_a_dry_run_changes_nothing(laptop):
    laptop.write(SETTINGS, "{}")
    assert "(dry run) Claude Code: registered" in laptop.run("install", "--dry-run").stdout
    assert laptop.files() == {SETTINGS: b"{}"}
    assert os.listdir(laptop.home) == [".claude"]


def test_the_agents_own_folder_override_is_honoured_and_remembered(laptop):
    laptop.write("work/settings.json", "{}")
    laptop.run(*INSTALL, env={"CLAUDE_CONFIG_DIR": str(laptop.home / "work")})
    assert b"hook.sh" in laptop.files()["work/settings.json"]
    laptop.run("uninstall")
    assert laptop.files() == {"work/settings.json": b"{}"}


@pytest.mark.parametrize("trace", [".claude.json", ".vscode-server/extensions/anthropic.claude-code-2.1.0/x", None])
def test_an_agent_is_found_by_its_files_or_on_path(laptop, trace):
    assert "Found no agent" in laptop.run(*INSTALL).stdout
    laptop.write(trace, "") if trace else laptop.script("claude", "")
    assert "Claude Code: registered" in laptop.run(*INSTALL).stdout


def test_the_stored_command_names_no_machine_and_works_in_any_home(laptop, new_machine):
    odd = new_machine("odd", home_name="""雨 it's "$(x)" [a]*\\b %s""")
    for machine in (laptop, odd):
        machine.install()
    assert odd.files()[SETTINGS] == laptop.files()[SETTINGS]
    assert Path(sys.executable).name not in laptop.files()[SETTINGS].decode()
    listener, session = odd.listen(), odd.session().ask()
    show = listener.shown()
    session.answer()
    listener.withdrawn(show)


def test_install_never_downgrades_and_the_listener_upgrades_the_hooks(installed):
    version = installed.home / ".tailbell/lib/tailbell/__init__.py"
    current = version.read_text()
    version.write_text('__version__ = "10.0.0"\n')
    assert "newer" in installed.run(*INSTALL).stdout
    assert "10.0.0" in version.read_text()
    version.write_text('__version__ = "0.0.1"\n')
    installed.listen()
    assert version.read_text() == current


def test_install_ends_with_a_notification_that_went_through_the_hook_and_rings_only_once(laptop):
    laptop.listen().stop()
    assert "tailbell: It works." in laptop.run("install", "--agent=claude").stdout
    listener = laptop.listen()
    assert "was shown" in laptop.run("install").stdout
    assert len(listener.shows) == 1
    laptop.run("mute")
    assert "No test notification: muted" in laptop.run("install").stdout


@pytest.mark.parametrize(
    ("panel", "is_hooked"),
    [
        ("", False),
        (".vscode/extensions/anthropic.claude-code-2.1.358-darwin-arm64", False),
        (".vscode-server/extensions/anthropic.claude-code-2.1.220-linux-x64", True),
        (".cursor/extensions/anthropic.claude-code-2.1.99", True),
        (".local/share/code-server/extensions/anthropic.claude-code-next", True),
    ],
)
def test_reads_and_edits_get_a_hook_of_their_own_only_beside_an_old_chat_panel(laptop, panel, is_hooked):
    (laptop.home / panel).mkdir(parents=True, exist_ok=True)
    laptop.install()
    (group,) = json.loads(laptop.files()[SETTINGS])["hooks"]["PreToolUse"]
    tools = group["matcher"].split("|")
    assert ("AskUserQuestion" in tools, "Read" in tools, "Edit" in tools) == (True, is_hooked, is_hooked)
