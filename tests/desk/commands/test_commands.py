"""status, history, mute, dismiss and the command line as a whole."""

import json
import re
import time

import pytest

from tailbell import __version__, cli
from tests.rigs import programs
from tests.rigs.cluster.sshd import log_in
from tests.rigs.desk.desktop import Desktop
from tests.rigs.machine import HEADLESS
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until


def states(machine):
    return [(each["state"], each["project"]) for each in json.loads(machine.run("status", "--json").stdout)["sessions"]]


def history(machine):
    entries = json.loads(machine.run("history", "--json").stdout)
    return {entry["project"]: (entry["outcome"], entry["reason"]) for entry in entries}


@pytest.mark.system
def test_status_shows_all_hosts_with_those_that_wait_first(laptop, host, cluster):
    master = log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude")
    laptop.install()
    laptop.listen().ready("cluster")
    laptop.session("wren").prompt().stop()
    laptop.session("kite").prompt()
    host.session("heron").prompt().ask()
    host.session("gone").prompt().send("SessionEnd", reason="logout")
    until(lambda: states(laptop) == [("waiting", "heron"), ("working", "kite"), ("finished", "wren")])
    assert re.search(r"waiting +\d+ s +heron +Claude Code.*\ncluster +linked", laptop.run("status").stdout, re.DOTALL)
    assert laptop.run("status", "--line").stdout == "1 waiting, 1 working\n"
    assert states(host) == [("waiting", "heron")]

    master.kill()
    until(lambda: laptop.run("status", "--line").stdout == "1 working, 1 unlinked\n")
    assert "Run: tailbell connect cluster" in laptop.run("status").stdout


@pytest.mark.system
@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}])
def test_watch_is_live_and_coloured_unless_asked_not_to_be(installed, env):
    terminal = Terminal(installed, installed.tailbell, "status", "--watch", env=env)
    terminal.shows("No agent sessions.")
    installed.session().ask()
    terminal.shows("waiting")
    assert "No agent sessions." not in terminal.screen()
    assert ("\x1b[" in terminal.tmux("capture-pane", "-pe")) == (not env)


def test_history_says_why_each_notice_did_not_ring(installed):
    listener = installed.listen()
    installed.session("short").prompt().stop()
    installed.session("busy").prompt().stop("subagent")
    installed.session("shell", TAILBELL_MUTE="1").ask()
    installed.session("script", **HEADLESS).ask()
    installed.session("heron").ask()
    listener.shown(project="heron")
    assert until(lambda: "heron" in history(installed) and history(installed)) == {
        "short": ("silent", "short turn"),
        "busy": ("silent", "background agents still run"),
        "shell": ("silent", "TAILBELL_MUTE is set"),
        "script": ("silent", "nobody attends this run"),
        "heron": ("rang", ""),
    }
    assert re.search(r"silent +short: done in \d+ s .* short turn", installed.run("history").stdout)


def test_what_still_stands_rings_when_a_mute_ends(installed):
    listener = installed.listen()
    assert "Muted until" in installed.run("mute", "45m").stdout
    installed.session("failed").fail()
    installed.session("waits").ask()
    until(lambda: history(installed) == {"failed": ("held", "muted"), "waits": ("held", "muted")})
    installed.run("unmute")
    listener.shown(project="waits")
    listener.shown(project="failed")

    installed.run("mute", "1s")
    installed.session("later").ask()
    listener.shown(project="later")
    assert listener.kinds == ["permission", "error", "permission"]


@pytest.mark.parametrize(("start", "end", "line"), [(-1, 2, "quiet hours\n"), (2, -1, "\n"), (3, 2, "quiet hours\n")])
def test_quiet_hours_may_span_midnight(laptop, start, end, line):
    hour = time.localtime().tm_hour
    laptop.configure(quiet_hours=f"{(hour + start) % 24}:00-{(hour + end) % 24:02d}:00")
    assert laptop.run("status", "--line").stdout == line


@pytest.mark.parametrize("text", ["45", "soon"])
def test_mute_refuses_to_guess(laptop, text):
    assert "45m" in laptop.run("mute", text, status=1).stderr
    assert laptop.files() == {}


@pytest.mark.system
@pytest.mark.parametrize("listening", [True, False])
def test_dismiss_withdraws_every_banner_for_good(installed, listening):
    desktop, listener = Desktop(installed), installed.start(installed.tailbell, "listen")
    for project in ("heron", "kite"):
        installed.session(project).ask()
    until(lambda: len(history(installed)) == 2)
    if not listening:
        listener.kill()
        listener.wait()
    assert installed.run("dismiss").stdout == "Withdrew 2 banners.\n"
    until(lambda: desktop.displayed() == 0)
    listener.kill()
    listener.wait()
    installed.start(installed.tailbell, "listen")
    installed.session("wren").ask()
    until(lambda: "wren" in history(installed))
    assert [title.partition(":")[0] for title in desktop.titles()] == ["heron", "kite", "wren"]


@pytest.mark.system
def test_uninstall_leaves_no_banner_up(installed):
    desktop = Desktop(installed)
    installed.start(installed.tailbell, "listen")
    installed.session().ask()
    until(lambda: history(installed) and desktop.displayed() == 1)
    installed.run("uninstall")
    until(lambda: desktop.displayed() == 0)


@pytest.mark.system
def test_an_open_prompt_is_on_the_screen_again_after_logging_out_and_in(installed):
    for _ in range(2):
        (installed.root / "bus").unlink(missing_ok=True)
        desktop, listener = Desktop(installed), installed.start(installed.tailbell, "listen")
        if not history(installed):
            installed.session().ask()
        until(lambda desktop=desktop: desktop.displayed() == 1 and history(installed) == {"heron": ("rang", "")})
        listener.terminate()
        listener.wait()


def test_only_one_listener_runs(laptop):
    laptop.listen()
    assert "running already" in laptop.run("listen", status=1).stderr


def test_with_no_desktop_the_listener_prints(installed):
    with (installed.root / "out").open("w") as out:
        installed.start(installed.tailbell, "listen", stdout=out)
    installed.session().ask()
    until(lambda: "heron: needs your permission" in (installed.root / "out").read_text())


def test_version_and_help(laptop):
    assert laptop.run("--version").stdout == f"tailbell {__version__}\n"
    overview = laptop.run("--help").stdout
    for name in cli.COMMANDS:
        assert f"\n    {name}" in overview
        assert laptop.run(name, "--help").stdout.startswith(f"usage: tailbell {name}")
    assert "invalid choice" in laptop.run("instal", status=2).stderr
    assert laptop.files() == {}


@pytest.mark.parametrize("file", [".tailbell/hosts.json", ".tailbell/installed.json"])
def test_a_damaged_or_newer_file_of_tailbells_own_is_named_and_left_alone(laptop, file):
    for content, message in (("{", "damaged"), ('{"version": 2, "entries": {}}', "newer")):
        laptop.write(file, content)
        assert message in laptop.run("install", "--no-service", "--agent=claude", status=1).stderr
        assert laptop.files()[file] == content.encode()


@pytest.mark.system
def test_completion_in_a_real_bash(laptop):
    laptop.provide(laptop.tailbell)
    terminal = Terminal(laptop, programs.debian("bash"), "--norc")
    terminal.enter('eval "$(tailbell completion bash)"; echo load""ed')
    terminal.shows("loaded")
    terminal.press("tailbell doc", "Tab", "--t", "Tab")
    terminal.shows("tailbell doctor --test")


def test_a_listener_that_is_stopped_while_it_draws_records_that_banner_first(installed):
    installed.listen().stop()  # so that the next is no first start
    installed.script("osascript", '#!/bin/sh\nkill "$PPID"\nsleep 0.5\n')
    installed.run("ring", "hello")
    installed.run("listen", env={"TAILBELL_RENDERER": "osascript"})
    assert [entry["outcome"] for entry in json.loads(installed.run("history", "--json").stdout)] == ["unconfirmed"]
