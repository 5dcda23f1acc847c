"""Whose session it is, when OpenCode 2's shared service runs the hooks. Copies of sh play its processes."""

import json
import os
import shutil

import pytest

from tests.rigs import programs
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
STAY = ("-c", "cat; true")


@pytest.fixture
def machine(installed):
    shutil.copy(programs.debian("dash"), installed.bin / "opencode")
    for folder in ("heron", "egret"):
        (installed.home / folder).mkdir(exist_ok=True)
    installed.configure(min_seconds=0)
    installed.install("opencode")
    return installed


def finish_a_turn(machine, **variables_of_the_service):
    """Returns why its end in the folder heron was kept silent, if it was."""
    service = machine.start("sh", "-c", "sleep 600; true", "serve", "--service")
    python = (machine.home / ".tailbell/python").read_text().strip()
    code = f"from tailbell.host.hook import main; main('opencode', '{service.pid}')"
    env = variables_of_the_service | {"PYTHONPATH": str(machine.home / ".tailbell/lib")}
    about = {"properties": {"sessionID": "ses_k7"}, "mode": "serve", "cwd": str(machine.home / "heron")}
    listener = machine.listen()
    for step in ("started", "succeeded"):
        machine.execute(python, "-c", code, input=json.dumps(about | {"type": f"session.execution.{step}"}), env=env)
    until(lambda: listener.shows or "silent" in machine.run("history").stdout)
    assert machine.faults() == []
    return "" if listener.shows else machine.run("history").stdout


def type_in(machine, folder, *options, **env):
    Terminal(machine, "opencode", *STAY, *options, cwd=machine.home / folder, env=env).enter("a prompt")


def start_a_nested_run(machine):
    machine.session(CLAUDE_PID=str(os.getpid())).prompt()  # every process here descends from it
    machine.start("opencode", "-c", "sleep 600; true", "run", cwd=machine.home / "heron")


def test_the_shell_that_started_the_service_mutes_no_other(machine):
    assert finish_a_turn(machine, TAILBELL_MUTE="1") == ""


def test_mute_is_the_terminals_own(machine):
    type_in(machine, "heron", TAILBELL_MUTE="1")
    assert "TAILBELL_MUTE" in finish_a_turn(machine)


def test_a_terminal_with_a_server_of_its_own_has_no_say(machine):
    type_in(machine, "heron", "--standalone", TAILBELL_MUTE="1")
    assert finish_a_turn(machine) == ""


def test_a_nested_run_is_silent_while_the_person_types_in_another_folder(machine):
    start_a_nested_run(machine)
    type_in(machine, "egret")
    assert "another agent started it" in finish_a_turn(machine)


def test_a_prompt_that_the_person_may_have_typed_is_not_taken_for_a_nested_runs(machine):
    type_in(machine, "heron")
    start_a_nested_run(machine)
    assert finish_a_turn(machine) == ""
