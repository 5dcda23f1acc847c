"""The real Claude Code rings a real dunst, over a real sshd and on one machine."""

import json
import os
import time

import pytest

from tests.rigs import programs
from tests.rigs.agents.claude import NEWEST, OLDEST, Claude
from tests.rigs.cluster import sshd
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


def permission_then_done(claude, desktop):
    terminal = claude.in_terminal(size=(84, 26))
    terminal.enter("RUN:build")
    terminal.shows("Do you want to")
    until(lambda: desktop.displayed() == 1)
    assert desktop.titles() == ["heron: needs your permission"]
    if picture := os.environ.get("SCREENSHOT"):
        attach = ("tmux", "-S", terminal.socket, "set", "status", "off", ";", "attach")
        look = ("-fa", "DejaVu Sans Mono", "-fs", "11", "-bg", "#1d1f24", "-fg", "#e8e8e8", "-b", "14")
        desktop.machine.start(programs.debian("xterm"), *look, "-geometry", "84x26+20+50", "-e", *attach)
        time.sleep(4)
        desktop.screenshot(picture)

    time.sleep(1)  # a dialog ignores keys at first
    terminal.press("Enter")
    until((claude.project / "made.txt").exists)
    until(lambda: desktop.displayed() == 0, timeout=1)
    assert "All set." not in terminal.screen()  # the approved command runs on

    (claude.project / "go").touch()
    until(lambda: desktop.displayed() == 1)
    assert len(desktop.titles()) == 2
    assert desktop.titles()[1].startswith("heron: done in ")
    assert "hook" not in terminal.screen().lower()
    assert claude.machine.faults() == []
    return terminal


def test_over_ssh_with_python_36_on_the_host(laptop, host, cluster):
    desktop, claude = Desktop(laptop), Claude(host)
    laptop.provide(programs.debian("tmux"))
    laptop.configure(min_seconds=1)
    sshd.log_in(laptop)
    assert "cluster: Claude Code: registered" in laptop.run("install", "cluster", "--no-trial").stdout
    laptop.start(laptop.tailbell, "listen")
    until(lambda: host.running("stdin.buffer"))

    terminal = permission_then_done(claude, desktop)

    assert {each.exe() for each in host.running("-I -S")} == {programs.python36()}
    assert cluster.connections() == 1
    terminal.enter("/exit")
    until(lambda: not host.running("host.hook"))


@pytest.mark.parametrize("version", [NEWEST, OLDEST])
def test_on_one_machine(laptop, version):
    desktop, claude = Desktop(laptop), Claude(laptop, version)
    laptop.configure(min_seconds=1)
    laptop.run("install", "--no-service", "--no-trial")
    laptop.start(laptop.tailbell, "listen")
    permission_then_done(claude, desktop)


def test_a_denial_and_a_kill_are_seen_though_no_hook_reports_them(installed):
    installed.configure(min_seconds=0)
    listener, terminal = installed.listen(), Claude(installed).in_terminal()
    terminal.enter("RUN:ask")
    terminal.shows("Which colour?")
    question = listener.shown(kind="question")
    time.sleep(1)
    terminal.press("Escape")
    listener.withdrawn(question, timeout=3)

    terminal.enter("RUN:slow")
    terminal.shows("esc to interrupt")
    (status_file,) = (installed.home / ".claude/sessions").glob("*.json")
    time.sleep(1)
    os.kill(int(status_file.stem), 9)
    assert "killed" in listener.shown(kind="error")["body"]
    assert listener.kinds == ["question", "error"]


def test_print_mode_rings_its_end_and_its_error_but_never_a_prompt(installed):
    installed.configure(min_seconds=0)
    listener, claude = installed.listen(), Claude(installed)
    assert claude.run("-p", "RUN:touch", "--permission-mode", "default").stdout.strip() == "All set."
    listener.shown(kind="done")
    assert claude.run("-p", "RUN:error").returncode == 1
    listener.shown(kind="error")
    assert listener.kinds == ["done", "error"]


def test_a_large_payload_that_a_gated_hook_leaves_unread_troubles_nobody(installed):
    claude = Claude(installed)
    arguments = ("--permission-mode", "acceptEdits", "--verbose", "--output-format", "stream-json")
    output = claude.run("-p", "RUN:big", *arguments, "--include-hook-events").stdout
    responses = [line for line in map(json.loads, output.splitlines()) if line.get("subtype") == "hook_response"]
    assert (claude.project / "big.txt").stat().st_size > 500_000
    assert len(responses) >= 4  # the prompt, the tool, its batch and the stop
    assert {(each["outcome"], each["output"]) for each in responses} == {("success", "")}
