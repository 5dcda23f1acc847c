"""`tailbell ring` and `tailbell run`."""

import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest

from tests.rigs.waiting import until

CANARY = "CANARY-41"


def only_ring(listener, machine):
    """Waits for what is on its way, and returns every banner so far."""
    machine.run("ring", "sentinel")
    listener.until(lambda: any("sentinel" in show["title"] for show in listener.shows))
    return [show for show in listener.shows if "sentinel" not in show["title"]]


def test_ring_says_its_message_and_names_the_project(laptop):
    listener = laptop.listen()
    laptop.write("heron/.git/HEAD", "")
    laptop.run("ring", "--", "-1 ✅", '雨燕 "$(x)"', cwd=laptop.write("heron/src/a", "").parent)
    laptop.run("ring", "again")
    listener.shown(title="home: again")
    assert (listener.kinds[0], listener.shows[0]["title"]) == ("info", 'heron: -1 ✅ 雨燕 "$(x)"')
    assert not listener.matching(action="withdraw")


def test_ring_fails_loudly(laptop):
    assert "the message is empty" in laptop.run("ring", " ", status=1).stderr
    laptop.write(".tailbell/journal", "in the way")
    assert "Not a directory" in laptop.run("ring", "hello", status=1).stderr


def test_ring_works_in_a_folder_that_is_gone(laptop):
    listener = laptop.listen()
    script = f"mkdir gone && cd gone && rmdir ../gone && exec {laptop.tailbell} ring tidy"
    assert laptop.execute("sh", "-c", script, env={"PATH": "/usr/bin:/bin"}).returncode == 0
    listener.shown(title="gone: tidy")


def test_ring_imports_nothing_heavy(laptop):
    imports = laptop.run("ring", "hello", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tailbell.host.workers.start" in names
    assert not names & {"subprocess", "json", "logging", "sqlite3", "urllib.request", "asyncio", "tailbell.desk"}


def test_a_failure_rings_however_short_and_gives_away_no_argument(laptop):
    listener = laptop.listen()
    laptop.run("run", "--", "sh", "-c", "exit 3", CANARY, status=3)
    laptop.run("run", "--", f"curl -H {CANARY}/x", status=127)
    laptop.run("run", "--", f"TOKEN={CANARY}", "make", status=127)
    shows = only_ring(listener, laptop)
    assert [show["title"] for show in shows] == ["home: sh failed", "home: curl failed", "home: TOKEN failed"]
    assert {show["kind"] for show in shows} == {"error"}
    assert "exit status 3" in shows[0]["body"]
    assert CANARY not in str(laptop.files()) + str(listener.lines)


def test_success_rings_by_the_minimum_duration(laptop):
    listener = laptop.listen()
    laptop.run("run", "--", "true")
    laptop.run("run", "--", "sleep", "1", env={"TAILBELL_MIN_SECONDS": "1"})
    listener.shown(kind="done")
    (show,) = only_ring(listener, laptop)
    assert show["title"].startswith("home: sleep done in ")


def test_streams_arguments_environment_and_open_files_are_the_commands_own(laptop):
    del laptop.env["LANG"]  # Python then adds LC_CTYPE to its own environment
    script = 'cat; printf "[%s]" "$@" >&2; env; cat <&7'
    command = ("sh", "-c", script, "-", "--help", "", "a b", "--", b"\xff")
    opener = ("sh", "-c", 'exec 7<seven "$@"', "-")
    laptop.write("seven", "the seventh")
    direct = laptop.execute(*opener, *command, input=b"\0\xfe\n")
    wrapped = laptop.execute(*opener, laptop.tailbell, "run", "--", *command, input=b"\0\xfe\n")
    assert b"the seventh" in direct.stdout
    assert sorted(wrapped.stdout.split(b"\n")) == sorted(direct.stdout.split(b"\n"))
    assert (wrapped.returncode, wrapped.stderr) == (0, direct.stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ignored_and_blocked_signals_are_as_the_caller_left_them(laptop):
    caller, command = ("sh", "-c", 'trap "" HUP INT; exec "$@"', "-"), ("cat", "/proc/self/status")
    direct, wrapped = (
        [line for line in laptop.execute(*caller, *prefix, *command).stdout.splitlines() if line[:4] in "SigB SigI"]
        for prefix in ((), (laptop.tailbell, "run", "--"))
    )
    assert wrapped == direct != []


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1", "PIPE", "ABRT", "SEGV", "VTALRM", "PROF", "XFSZ"])
def test_a_signal_reaches_the_command_which_decides_the_status(laptop, name):
    script = f"trap 'exit 42' {name}; touch ready; while :; do sleep 0.05; done"
    process = laptop.start(laptop.tailbell, "run", "--", "sh", "-c", script, preexec_fn=_default_signals)
    until((laptop.home / "ready").exists)
    process.send_signal(signal.Signals["SIG" + name])
    assert process.wait(20) == 42


@pytest.mark.skipif(sys.platform != "linux", reason="needs real-time signals")
def test_a_real_time_signal_reaches_the_command(laptop):
    number = signal.SIGRTMIN + 3
    script = f"trap 'exit 42' {number}; touch ready; while :; do sleep 0.05; done"
    process = laptop.start(laptop.tailbell, "run", "--", "sh", "-c", script)
    until((laptop.home / "ready").exists)
    process.send_signal(number)
    assert process.wait(20) == 42


def test_a_request_to_stop_stops_the_command_and_tailbell_until_they_are_continued(laptop):
    command = (laptop.tailbell, "run", "--", "sh", "-c", "touch ready; exec sleep 600")
    wrapper = psutil.Process(laptop.start(*command, process_group=0, preexec_fn=_default_signals).pid)
    until((laptop.home / "ready").exists)
    both = [wrapper, *(each for each in wrapper.children() if each.name() in ("sh", "sleep"))]
    wrapper.send_signal(signal.SIGTSTP)
    until(lambda: [each.status() for each in both] == [psutil.STATUS_STOPPED] * 2)
    wrapper.send_signal(signal.SIGCONT)
    until(lambda: [each.status() for each in both] == [psutil.STATUS_SLEEPING] * 2)


@pytest.mark.parametrize(
    "script", ["exec cat /dev/zero", "cat /dev/zero; exit", f"exec {sys.executable} -c 'while True: print(1)'"]
)
def test_a_command_whose_reader_has_read_enough_has_not_failed(laptop, script):
    listener = laptop.listen()
    command = (laptop.tailbell, "run", "--", "sh", "-c", script)
    process = laptop.start(*command, stdout=subprocess.PIPE, env={"TAILBELL_MIN_SECONDS": "0"})
    with process.stdout as output:
        output.read(1)
    assert process.wait(20) in (-signal.SIGPIPE, 128 + signal.SIGPIPE, 1, 120)
    listener.shown(kind="done")
    assert listener.kinds == ["done"]


def _default_signals():
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGPIPE, signal.SIGINT])
def test_it_dies_of_the_signal_that_the_command_died_of(laptop, number):
    listener = laptop.listen()
    command = ("sh", "-c", f"kill -{number.value} $$")
    assert laptop.start(laptop.tailbell, "run", "--", *command, preexec_fn=_default_signals).wait(20) == -number
    assert f"signal {number.value}" in listener.shown(kind="error")["body"]


_COUNTS_INTERRUPTS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
open("ready", "w").close()
while signal.sigwait([signal.SIGINT, signal.SIGUSR1]) == signal.SIGINT:
    with open("interrupts", "a") as file:
        file.write("x")
sys.exit(130)
"""


def test_ctrl_c_reaches_the_command_once_and_rings_nothing(laptop):
    listener, (keyboard, terminal) = laptop.listen(), pty.openpty()
    command = (laptop.tailbell, "run", "--", sys.executable, "-c", _COUNTS_INTERRUPTS)
    process = laptop.start(*command, preexec_fn=lambda: os.login_tty(terminal))
    until((laptop.home / "ready").exists)
    process.send_signal(signal.SIGSTOP)  # so that a second interrupt could not merge with the first
    os.write(keyboard, b"\x03")
    until((laptop.home / "interrupts").exists)
    process.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGUSR1)
    assert process.wait(20) == 130
    assert (laptop.home / "interrupts").read_text() == "x"
    assert only_ring(listener, laptop) == []
    os.close(keyboard)
    os.close(terminal)


def test_a_kill_of_tailbell_itself_rings(laptop):
    listener = laptop.listen()
    command = (laptop.tailbell, "run", "--", "sh", "-c", "touch ready; exec sleep 600")
    process = laptop.start(*command, env={"TAILBELL_MIN_SECONDS": "0"})
    until((laptop.home / "ready").exists)
    process.kill()
    assert "killed" in listener.shown(kind="error")["body"]


def test_a_running_command_is_on_the_status_board(laptop):
    laptop.listen()
    process = laptop.start(laptop.tailbell, "run", "--", "sleep", "600")
    until(lambda: "sleep" in laptop.run("status").stdout)
    process.terminate()
    until(lambda: "sleep" not in laptop.run("status").stdout)


def test_it_starts_programs_as_a_shell_does(laptop):
    laptop.script("bare", 'echo "no first line: $1"')
    assert laptop.run("run", "bare", "fine").stdout == "no first line: fine\n"
    assert "Permission denied" in laptop.run("run", "--", laptop.write("notes", ""), status=126).stderr
    assert "absent: command not found" in laptop.run("run", "--", "absent", status=127).stderr
    for arguments in ([], ["--"], ["--loud", "make"]):
        assert "usage: tailbell run" in laptop.run("run", *arguments, status=2).stderr


def test_a_home_that_cannot_be_written_changes_nothing(laptop):
    laptop.write(".tailbell", "in the way")
    done = laptop.run("run", "--", "sh", "-c", "echo out; echo err >&2; exit 5", status=5)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")


def test_nothing_of_tailbells_holds_the_commands_pipes_or_outlives_it(laptop):
    process = laptop.start(laptop.tailbell, "run", "--", "sh", "-c", "echo hello", stdout=subprocess.PIPE)
    assert process.communicate(timeout=20)[0] == b"hello\n"
    until(lambda: not laptop.processes())


@pytest.mark.system
def test_with_the_host_side_alone_on_python_36_in_the_c_locale(laptop, host_side):
    laptop.env["HOME"] = str(host_side.home)
    listener = laptop.listen()
    host_side.script("雨燕", "#!/bin/sh\nexit 4\n")
    host_side.run("ring", "第 10 轮")
    host_side.run("run", "--", "雨燕", status=4)
    listener.shown(title="home: 第 10 轮")
    listener.shown(title="home: 雨燕 failed")
    assert host_side.faults() == []
