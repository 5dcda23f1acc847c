"""The registered command can do no harm, and its couriers and watchers see what no hook reports."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tailbell.common import pythons
from tests.rigs import programs
from tests.rigs.waiting import until

SILENT = (0, b"", b"")


def send(machine, data, event="Stop"):
    done = machine.execute("sh", "-c", machine.session().command(event), input=data)
    return done.returncode, done.stdout, done.stderr


def journal(machine):
    files = sorted(machine.home.glob(".tailbell/journal/*/*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().split("\n") if line]


@pytest.mark.parametrize(
    "data",
    [b"", b"CANARY", b'{"CANARY": ', b"[1]", b"\xff\0" * 99, b"[" * 99_999, b'{"hook_event_name": "Stop"}'],
    ids=["empty", "text", "torn", "list", "binary", "deep", "no session"],
)
def test_garbage_is_logged_without_its_content(installed, data):
    assert send(installed, data) == SILENT
    (fault,) = installed.faults()
    assert "payload" in fault
    assert "CANARY" not in fault


def test_fields_of_the_wrong_type_cost_nothing_but_themselves(installed):
    odd = {"cwd": 7, "background_tasks": [1, {"type": []}], "session_crons": "x", "session_id": "../../\ud800 x"}
    assert send(installed, json.dumps(odd | {"hook_event_name": "Stop"}).encode()) == SILENT
    assert ([event["type"] for event in journal(installed)], installed.faults()) == (["stopped"], [])


def test_five_megabytes_become_one_small_event_and_more_than_the_limit_is_refused(installed):
    installed.session().ask("}" * 5_000_000)
    (event,) = journal(installed)
    assert len(json.dumps(event)) < 1000
    assert send(installed, b'{"prompt": "' + b"x" * (65 << 20)) == SILENT
    assert installed.faults() == ["the payload is over the limit of 64 MB"]


@pytest.mark.parametrize(("whole", "events"), [(True, 1), (False, 0)])
def test_stdin_left_open_does_not_hold_the_agent(installed, whole, events):
    session = installed.session()
    hook = installed.start("sh", "-c", session.command("Stop"), stdin=subprocess.PIPE)
    with hook.stdin as pipe:
        pipe.write(json.dumps(session.payload("Stop")).encode()[: None if whole else 20])
        pipe.flush()
        assert hook.wait(timeout=15) == 0
    assert len(journal(installed)) == events
    assert installed.faults() == ([] if whole else ["no whole payload came within 2 s"])


@pytest.mark.parametrize("stuck", ["config", "key"])
def test_a_home_that_hangs_does_not_hold_the_agent(installed, stuck):
    """One file is read before the payload, and one after."""
    path = installed.home / ".tailbell" / stuck
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    installed.session().ask()
    assert journal(installed) == []


@pytest.mark.parametrize("lost", [".tailbell", ".tailbell/lib", ".tailbell/hook.sh", ".tailbell/lib/tailbell/core"])
def test_deleted_files_go_unnoticed_by_the_agent(installed, lost):
    subprocess.run(["rm", "-r", installed.home / lost], check=True)
    assert send(installed, b'{"hook_event_name": "Stop", "session_id": "k7"}') == SILENT


@pytest.mark.system
@pytest.mark.parametrize("spoil", ["mount -o remount,ro $HOME", "cat /dev/zero >$HOME/fill 2>&-"], ids=["ro", "full"])
def test_a_read_only_or_full_home_goes_unnoticed_by_the_agent(installed, spoil):
    session = installed.session()
    for program in ("mount", "cp"):
        installed.provide(programs.debian(program))
    shutil.copytree(installed.home, installed.root / "copy")
    small_home = f"mount -t tmpfs -o size=16m none $HOME && cp -a ../copy/. $HOME && {{ {spoil}; echo ready; }}"
    unshare = (programs.debian("unshare", "util-linux"), "-m" if os.geteuid() == 0 else "-rm")
    payload = json.dumps(session.payload("PermissionRequest", tool_name="Bash"))
    done = installed.execute(*unshare, "sh", "-c", f"{small_home}; {session.command('Stop')}", input=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, "ready\n", "")


def test_the_log_of_failures_stays_small(installed):
    log = installed.write(".tailbell/faults.log", '{"message": "old"}\n' * 9000)
    send(installed, b"garbage")
    assert log.stat().st_size < 40_000
    assert "payload" in installed.faults()[-1]


def test_a_missing_runtime_folder_or_interpreter_does_not_lose_the_event(installed):
    installed.write(".tailbell/python", "/store/python-3.11.0/bin/python3\n")
    installed.provide(sys.executable, "python3")
    installed.session(XDG_RUNTIME_DIR="/run/user/none").stop()
    assert len(journal(installed)) == 1


def test_other_users_can_read_nothing(laptop):
    umask = os.umask(0)
    try:
        laptop.write(".tailbell/old", "")  # as another tool may have left it
        laptop.install()
        listener = laptop.listen()
        laptop.session().with_process().prompt().ask()
        listener.shown()
    finally:
        os.umask(umask)
    for folder in (".tailbell", ".tailbell/journal", ".local/state/tailbell"):
        assert (laptop.home / folder).stat().st_mode & 0o077 == 0
    assert not any(file.stat().st_mode & 0o077 for file in laptop.home.glob(".tailbell/journal/*/*"))


def test_a_call_is_known_by_a_digest_that_another_home_cannot_reproduce(installed, new_machine):
    other = new_machine("other")
    other.install()
    for machine in (installed, installed, other):
        machine.session().ask("git push")
    ours, again, theirs = (event["call"] for event in journal(installed) + journal(other))
    assert ours == again != theirs


def test_in_the_terminal_a_tool_call_starts_no_python_while_nothing_waits(installed):
    starts = installed.write("starts", "")
    installed.script("counting", f'#!/bin/sh\necho >>"{starts}"\nexec "{sys.executable}" "$@"\n')
    installed.write(".tailbell/python", f"{installed.bin}/counting\n")
    installed.session("another").ask()
    session = installed.session().send("PreToolUse", tool_name="Read").answer().send("PostToolBatch")
    assert starts.read_text() == "\n"
    session.ask().answer()
    assert starts.read_text() == "\n\n\n"


@pytest.mark.parametrize("event", ["UserPromptSubmit", "Stop", "PostToolUse"])
def test_the_hook_imports_nothing_but_its_bundle_and_modules_written_in_c(installed, event):
    log = installed.root / "imports"
    installed.script("tracing", f'#!/bin/sh\nexec "{sys.executable}" -X importtime "$@" 2>"{log}"\n')
    installed.write(".tailbell/python", f"{installed.bin}/tracing\n")
    installed.configure(min_seconds=5)
    session = installed.session()
    installed.write(f".tailbell/waiting/{session.id}.open", "")
    session.send(event, tool_name="Bash")
    at_start = installed.execute(sys.executable, "-IS", "-X", "importtime", "-c", "pass").stderr
    ours, bare = ({line.split()[-1] for line in text.splitlines()} for text in (log.read_text(), at_start))
    assert len(journal(installed)) == 1
    assert {name for name in ours - bare if not name.startswith("_")} <= set(sys.builtin_module_names)


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_bundle_that_was_cut_short_loses_no_event_and_install_mends_it(installed, kept):
    (bundle,) = installed.home.glob(".tailbell/lib/bundles/claude.*")
    os.truncate(bundle, kept)
    installed.session().stop()
    assert len(journal(installed)) == 1
    installed.install()
    assert bundle.stat().st_size > kept


def test_a_bundle_works_where_the_home_is_mounted_elsewhere(installed):
    installed.env["HOME"] = str(installed.home.rename(installed.root / "elsewhere"))
    installed.home = installed.root / "elsewhere"
    listener, session = installed.listen(), installed.session().with_process()
    session.set_status("waiting", time.time()).ask()
    show = listener.shown()
    session.set_status("busy", time.time())
    listener.withdrawn(show)  # by the courier, whose modules are not in the bundle


@pytest.mark.skipif(sys.platform != "linux" or not os.path.exists("/usr/bin/python3"), reason="needs Linux's python3")
def test_on_linux_hooks_run_the_systems_python(laptop):
    laptop.install()
    assert laptop.files()[".tailbell/python"].decode().strip() in pythons.SYSTEM_PYTHONS


def test_the_status_file_withdraws_a_prompt_and_nothing_outlives_the_agent(installed):
    listener, session = installed.listen(), installed.session().with_process()
    session.set_status("waiting", time.time()).prompt().ask()
    show = listener.shown(kind="permission", session=session.id, agent="claude", project="heron")
    time.sleep(1.5)
    assert not listener.matching(action="withdraw")
    session.set_status("busy", time.time())
    listener.withdrawn(show)

    session.set_status("waiting", time.time()).ask("another")
    listener.until(lambda: len(listener.shows) == 2)
    session.agent.kill()
    listener.withdrawn(listener.shows[1])
    listener.stop()
    until(lambda: not installed.processes())
    assert not list(installed.home.glob(".tailbell/wa*/*"))


@pytest.mark.parametrize("content", [None, "[]", '{"status": "paused"}', '{"state": "busy"}', '{"status": "bu'])
def test_with_a_status_file_of_another_shape_the_banner_goes_at_the_next_hook(installed, content):
    listener, session = installed.listen(), installed.session().with_process()
    if content:
        installed.write(f".claude/sessions/{session.agent.pid}.json", content)
    session.prompt().ask().answer("a parallel tool")
    show = listener.shown()
    time.sleep(1.2)
    assert not listener.matching(action="withdraw")
    session.answer()
    listener.withdrawn(show)


def test_an_agent_that_vanishes_at_work_rings_unless_it_was_interrupted_first(installed):
    installed.configure(min_seconds=0)
    listener = installed.listen()
    interrupted, working = installed.session("stopped").with_process(), installed.session("busy").with_process()
    interrupted.prompt().set_status("idle", time.time() + 0.01)
    until(lambda: journal(installed)[-1]["type"] == "rested")
    interrupted.agent.kill()
    until(lambda: journal(installed)[-1]["type"] == "ended")
    working.prompt().agent.kill()
    assert "killed" in listener.shown(kind="error", project="busy")["body"]
    assert len(listener.shows) == 1


def test_markers_of_a_killed_courier_or_a_crashed_node_do_not_pile_up(installed):
    ancient = installed.write(".tailbell/watching/lost.node9.77", "")
    os.utime(ancient, (0, 0))
    session = installed.session().with_process().prompt()
    (watcher,) = installed.running("host.hook")
    session.ask()
    (courier,) = set(installed.running("host.hook")) - {watcher}
    courier.kill()
    session.agent.kill()
    until(lambda: not list(installed.home.glob(".tailbell/wa*/*")))


def test_a_prompt_that_another_hook_allows_never_rings(installed):
    rival = {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "auto-allow"}]}]}}
    installed.write("heron/.claude/settings.json", json.dumps(rival))
    session = installed.session(CLAUDE_PROJECT_DIR=str(installed.home / "heron"))
    session.ask()
    installed.session("alone").ask()
    assert [event.get("wait", 0) > 0 for event in journal(installed)] == [True, False]


def test_in_a_panel_without_prompt_hooks_only_an_instant_tool_that_hangs_rings(installed):
    listener = installed.listen()

    def start(project, tool, mode="default", entry="claude-vscode"):
        session = installed.session(project, CLAUDE_CODE_ENTRYPOINT=entry)
        return session.send("PreToolUse", tool_name=tool, tool_input={"file_path": "a"}, permission_mode=mode)

    start("bash", "Bash")
    start("terminal", "Edit", entry="cli")
    for mode in ("acceptEdits", "auto", "bypassPermissions", "dontAsk"):
        start(mode, "Edit", mode)
    start("quick", "Read").send("PostToolUse", tool_name="Read", tool_input={"file_path": "a"})
    start("asks", "AskUserQuestion")
    hanging = start("hangs", "Edit")
    show = listener.shown(project="hangs")
    assert [each["title"] for each in listener.shows] == ["asks: has a question", "hangs: may need your permission"]
    hanging.send("PostToolUse", tool_name="Edit", tool_input={"file_path": "a"})
    listener.withdrawn(show)


def test_the_project_is_the_repository_or_worktree_not_a_subfolder_or_the_home(installed):
    for marker in ("heron/.git/HEAD", "heron/trees/fix/.git", ".git/HEAD"):
        installed.write(marker, "")
    for folder in ("heron/src/deep", "heron/trees/fix/src", "notes/雨燕"):
        installed.session(folder).stop()
    assert [event["project"] for event in journal(installed)] == ["heron", "fix", "雨燕"]


@pytest.mark.system
def test_python_36_in_the_c_locale_reads_any_name(host_side):
    host_side.write("雨燕/.git/HEAD", "")
    host_side.session("雨燕/src", LC_ALL="C").ask()
    assert "雨燕" in host_side.run("status", env={"LC_ALL": "C"}).stdout
    assert host_side.faults() == []


def test_the_hook_command_is_harmless_even_with_a_wrong_agent_name(installed):
    for arguments in (["hook"], ["hook", "nobody"], ["hook", "claude", "--what"]):
        done = installed.run(*arguments, input="{")
        assert done.stdout + done.stderr == ""


def test_a_session_that_died_with_its_watcher_is_not_rung_at_the_next_start(installed):
    lost, alive = installed.session("lost").with_process().ask(), installed.session("alive").with_process().ask()
    for process in (*installed.running("host.hook"), lost.agent):
        process.kill()
    lost.agent.wait()
    for marker in installed.home.glob(".tailbell/watching/*"):
        os.utime(marker, (time.time() - 600,) * 2)
    listener = installed.listen()
    assert [show["session"] for show in listener.shows] == [alive.id]
    assert "lost" not in installed.run("status").stdout


def fill_this_hours_segments(machine):
    for segment in list(machine.home.glob(".tailbell/journal/v1/*")):
        os.truncate(segment, 33 << 20)


def refuses(machine, attempt):
    """Whether a second attempt is refused once the first one's segment is full. The hour may end between them."""
    for _ in range(2):
        fill_this_hours_segments(machine)
        if attempt():
            return True
    return False


def test_a_node_past_the_hourly_limit_is_refused_with_the_reason(installed):
    installed.session().stop()
    assert refuses(installed, lambda: installed.session().ask() and installed.faults())
    assert installed.faults() == ["this node is over the limit of 32 MB of events an hour"]


@pytest.mark.parametrize("script", [("ring", "hello"), ("run", "--", "true")])
def test_a_runaway_script_leaves_room_for_prompts(installed, script):
    installed.run(*script)
    assert refuses(installed, lambda: "32 MB" in installed.run(*script, status=None).stderr + str(installed.faults()))
    installed.session().ask()
    assert installed.run("status", "--line").stdout.startswith("1 waiting")


def test_the_hook_script_tries_the_same_interpreters_as_everything_else():
    assert f'"$python" {" ".join(pythons.PYTHONS)}; do' in (programs.ROOT / "tailbell/host/hook.sh").read_text()


def test_a_home_that_stalls_does_not_hold_the_agent(installed):
    (installed.home / ".tailbell/config").unlink()
    os.mkfifo(installed.home / ".tailbell/config")
    assert send(installed, b"{}") == SILENT


def test_a_prompt_that_was_refused_before_its_hook_ran_does_not_leave_the_session_working(installed):
    session = installed.session().with_process().prompt()
    session.set_status("idle", journal(installed)[0]["time"] - 0.008)
    until(lambda: "interrupted" in installed.run("status").stdout)
