"""The registered commands never block an agent."""

import json
import os
import resource
import subprocess
import sys

import pytest

from tailbell.host.registration import hook_commands
from tests.rigs import programs

pytestmark = pytest.mark.system
COMMANDS = {
    "claude": hook_commands.hook_command("generic"),
    "gated": hook_commands.hook_command("generic", "[ -d / ]"),
    "posix": hook_commands.posix_command("generic"),
    "login": hook_commands.login_shell_command("generic"),
}
APPROVAL = hook_commands.approval_command("claude")
PAYLOAD = json.dumps({"event": "done", "agent": "make"})
SILENT = (0, "", "")
STRANGER = 54373


@pytest.fixture(params=["dash", "bash"])
def shell(request):
    return programs.debian(request.param)


def run(machine, shell, command, given=PAYLOAD, **options):
    options |= {"env": machine.env, "input": given, "cwd": "/", "capture_output": True, "text": True}
    done = subprocess.run([shell, "-c", command], timeout=60, check=False, **options)
    return done.returncode, done.stdout, done.stderr


def recorded(machine):
    return sum(path.read_text().count('"stopped"') for path in machine.home.glob(".tailbell/journal/*/*"))


def with_no_process_left(machine):
    """Options for `run`. Root has no limit, so the home goes to another user."""
    if os.geteuid():
        programs.missing("root, to be another user")
    machine.root.parent.chmod(0o755)
    for path in (machine.home, *machine.home.rglob("*")):
        os.chown(path, STRANGER, STRANGER)
    return {"user": STRANGER, "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))}


def test_at_the_process_limit_the_event_is_still_recorded(laptop, shell):
    laptop.use_python(programs.debian("python3"))
    laptop.install()
    options = with_no_process_left(laptop)
    assert {run(laptop, shell, command, **options) for command in COMMANDS.values()} == {SILENT}
    assert recorded(laptop) == len(COMMANDS)


def test_at_the_process_limit_an_interpreter_that_cannot_be_started_blocks_nothing(installed):
    installed.use_python(installed.bin / "false")
    options, dash = with_no_process_left(installed), programs.debian("dash")
    assert {run(installed, dash, command, **options) for command in (*COMMANDS.values(), APPROVAL)} == {SILENT}


def test_a_payload_that_is_appended_as_a_here_document_arrives(installed, shell):
    for command in COMMANDS.values():
        assert run(installed, shell, f"{command} <<'END'\n{PAYLOAD}\nEND", given="") == SILENT
    assert recorded(installed) == len(COMMANDS)


@pytest.mark.parametrize("damage", ["interpreter", "library", "script", "no script"])
def test_a_damaged_install_is_silent(laptop, shell, damage):
    laptop.use_python(programs.debian("python3") if sys.platform == "linux" else sys.executable)
    laptop.install()
    if damage == "interpreter":
        laptop.script("broken", "#!/bin/sh\necho no >&2; exit 2")
        laptop.use_python(laptop.bin / "broken")
    elif damage == "library":
        (laptop.home / ".tailbell/lib").rename(laptop.home / "elsewhere")
    elif damage == "script":
        laptop.write(".tailbell/hook.sh", "case (")
    else:
        (laptop.home / ".tailbell/hook.sh").unlink()
    assert {run(laptop, shell, command) for command in (*COMMANDS.values(), APPROVAL)} == {SILENT}
