"""Clicks, and quiet while watching, with real dunst, openbox, xterm, kitty, tmux and sshd. `code` is a stand-in."""

import os
import subprocess
import sys

import pytest

from tests.rigs import programs
from tests.rigs.cluster import sshd
from tests.rigs.desk.desktop import Desktop
from tests.rigs.desk.lookalikes import Lookalikes
from tests.rigs.desk.seats import Seat, Tmux, Windows
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def windows(installed):
    installed.configure(min_seconds=0)
    return Windows(Desktop(installed))


@pytest.fixture
def alias(scratch):
    """The listener sees all of the user's logins, so each test's host has a name of its own."""
    return scratch.name


@pytest.fixture
def ssh(windows, laptop, host_side, cluster, alias):
    """The start of an interactive login to the host, over a master that is open."""
    cluster.introduce(laptop, alias)
    sshd.log_in(laptop, alias)
    return ("ssh", "-F", laptop.ssh_config, "-t", alias)


def draw_banners(laptop, *hosts):
    laptop.start(laptop.tailbell, "listen", *hosts, stderr=subprocess.DEVNULL)


def projects_shown(listener, machine):
    """All that rang before a sentinel did."""
    sentinel = machine.session("sentinel").prompt().ask()
    listener.shown(session=sentinel.id)
    return [show["project"] for show in listener.shows if show["project"] != "sentinel"]


def test_a_click_raises_the_sessions_window(laptop, windows):
    seat = Seat(laptop)
    heron = windows.xterm("heron", *seat.command)
    notes = windows.xterm("notes", geometry="60x12+300+260")
    draw_banners(laptop)
    seat.session().prompt().ask()
    until(lambda: windows.desktop.displayed() == 1)
    assert windows.front() == notes  # showing it takes no focus
    windows.click_banner()
    until(lambda: windows.front() == heron)


def test_a_terminal_that_names_no_window_is_found_by_its_process(laptop, windows):
    seat = Seat(laptop)
    heron = windows.xterm("heron", "env", "-u", "WINDOWID", *seat.command)
    windows.xterm("notes")
    draw_banners(laptop)
    seat.session().prompt().ask()
    windows.click_banner()
    until(lambda: windows.front() == heron)


def test_a_click_selects_the_pane_and_raises_the_window_attached_now(laptop, windows):
    first = windows.xterm("where tmux was started")
    tmux = Tmux(laptop, WINDOWID=first)
    attached = windows.xterm("attached", *tmux.attach, geometry="60x12+300+260")
    tmux.attached()
    windows.look_at(first)
    draw_banners(laptop)
    tmux.seat.session().prompt().ask()
    if picture := os.environ.get("SCREENSHOT"):
        until(lambda: windows.xdotool("search", "--onlyvisible", "--class", "dunst"))
        windows.desktop.screenshot(picture + ".before.png")
    windows.click_banner()
    until(lambda: windows.front() == attached and tmux.showing() == "agent")
    if picture:
        windows.desktop.screenshot(picture)


def test_a_click_reaches_a_hosts_pane_and_the_login_that_shows_it(laptop, host, windows, ssh, alias, cluster):
    decoy = windows.xterm("decoy")
    tmux = Tmux(host, WINDOWID=decoy)
    tmux("new-session", "-d", "-s", "play", "-n", "games", "cat")
    login = windows.xterm("login", *ssh, *tmux.attach[:-1], "play")
    tmux.attached()
    windows.look_at(decoy)
    draw_banners(laptop, alias)
    tmux.seat.session().prompt().ask()
    windows.click_banner()
    until(lambda: windows.front() == login and tmux.showing() == "agent")
    assert cluster.connections() == 1


def test_a_click_opens_remote_ssh_by_the_laptops_alias_and_the_folder_stays_a_path(laptop, host, windows, ssh, alias):
    code = Lookalikes(laptop, "code")
    draw_banners(laptop, alias)
    folder = "/proj/--a b/'$(touch pwned)'\"?#"
    host.session(CLAUDE_CODE_ENTRYPOINT="claude-vscode", CLAUDE_PROJECT_DIR=folder).prompt().ask()
    windows.click_banner()
    uri = f"vscode-remote://ssh-remote+{alias}/proj/--a%20b/%27%24%28touch%20pwned%29%27%22%3F%23"
    assert until(code.calls) == [["code", "--folder-uri", uri]]


def test_the_session_in_front_is_quiet_until_the_person_looks_away(laptop, windows):
    listener, seat, other = laptop.listen(), Seat(laptop), Seat(laptop)
    egret = windows.xterm("egret", *other.command)
    heron = windows.xterm("heron", *seat.command)
    windows.look_at(heron)
    session = seat.session().prompt().fail().prompt().ask()
    other.session("egret").prompt().ask()
    assert projects_shown(listener, laptop) == ["egret"]
    windows.look_at(egret)
    listener.shown(session=session.id)
    assert [show["kind"] for show in listener.matching(session=session.id)] == ["permission"]


def test_go_raises_a_window_and_a_finish_is_seen_once_its_window_is_in_front(laptop, windows):
    seat, other = Seat(laptop), Seat(laptop)
    egret, heron = windows.xterm("egret", *other.command), windows.xterm("heron", *seat.command)
    windows.look_at(windows.xterm("notes"))
    listener = laptop.listen()
    seat.session().prompt().fail()
    other.session("egret").prompt().stop()
    finish = listener.shown(kind="done")
    assert laptop.run("go").stdout == ""
    until(lambda: windows.front() == heron)
    until(lambda: laptop.run("status", "--line").stdout == "1 done\n")
    windows.look_at(egret)
    listener.withdrawn(finish)
    assert laptop.run("status", "--line").stdout == "\n"


def test_a_message_or_an_unattended_run_rings_even_in_the_window_in_front(laptop, windows):
    listener, seat = laptop.listen(), Seat(laptop)
    windows.look_at(windows.xterm("heron", *seat.command))
    session = seat.session()
    laptop.run("hook", "generic", input='{"event": "info", "message": "data is in"}', env=session.env)
    listener.shown(kind="info")
    session.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    session.prompt().fail()
    listener.shown(kind="error")


@pytest.mark.parametrize("where", ["laptop", "host"])
def test_a_pane_counts_only_while_tmux_shows_it(request, laptop, windows, where):
    login = request.getfixturevalue("ssh") if where == "host" else ()
    machine = request.getfixturevalue(where)
    listener, tmux = laptop.listen(*login[-1:]), Tmux(machine)
    listener.ready(login[-1] if login else "local")
    window = windows.xterm("tmux", *login, *tmux.attach)
    tmux.attached()
    windows.look_at(window)
    tmux.seat.session("hidden").prompt().ask()
    listener.shown(project="hidden")

    tmux("select-window", "-t", "agent")
    windows.look_at(window)
    tmux.seat.session("watched").prompt().ask()
    assert projects_shown(listener, machine) == ["hidden"]
    tmux("select-window", "-t", "other")
    listener.shown(project="watched")


def test_a_login_counts_only_while_it_is_this_computers_only_one(laptop, host, windows, ssh, alias):
    listener, seat, second = laptop.listen(alias), Seat(host), Seat(host)
    listener.ready(alias)
    window = windows.xterm("login", *ssh, seat.line)
    session = seat.session()
    windows.look_at(window)
    session.prompt().ask()
    assert projects_shown(listener, host) == []

    elsewhere = seat.session("from-another-computer")
    elsewhere.env["SSH_CONNECTION"] = "192.0.2.7 50000 192.0.2.1 22"
    listener.shown(session=elsewhere.prompt().ask().id)

    windows.xterm("second login", *ssh, second.line)
    listener.shown(project="heron")


def test_an_editor_is_known_by_its_title(laptop, host, windows, ssh, alias):
    listener, panel = laptop.listen(alias), {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}
    listener.ready(alias)
    windows.look_at(windows.xterm(f"egret - heron [SSH: {alias}] - Visual Studio Code"))
    for machine, project in ((host, "heron"), (host, "egret"), (laptop, "heron")):
        machine.session(project, **panel).prompt().ask()
    assert projects_shown(listener, laptop).count("heron") == 1
    assert sorted(projects_shown(listener, host)) == ["egret", "heron"]


def test_a_click_finds_the_tab_in_a_real_kitty(laptop, windows):
    laptop.provide(programs.debian("kitty", "kitty", "libgl1-mesa-dri"))
    seat, socket = Seat(laptop), f"unix:{laptop.root}/kitty"
    tabs = laptop.write("tabs", f"launch {seat.line}\nnew_tab other\nlaunch cat\nfocus\n")
    options = ("-o", "allow_remote_control=socket-only", "--listen-on", socket, "--session", tabs)
    laptop.start("kitty", "--title", "kitty", *options, stderr=subprocess.DEVNULL)
    kitty = windows.named("kitty")
    session = seat.session()

    def is_in_front():
        question = (
            "from tailbell.desk.focus import tabs, window_systems;"
            "from tailbell.host.agents import surroundings;"
            "print(tabs.is_in_front(surroundings.place(), window_systems.current().front()))"
        )
        return laptop.execute(sys.executable, "-c", question, env=session.env).stdout.strip()

    assert is_in_front() == "False"
    windows.xterm("notes")
    draw_banners(laptop)
    session.prompt().ask()
    windows.click_banner()
    until(lambda: windows.front() == kitty and is_in_front() == "True", 60)


def test_a_real_kitty_turns_the_sequence_into_a_banner(laptop, windows):
    laptop.configure(channels="terminal")
    seat = Seat(laptop)
    laptop.start(programs.debian("kitty", "kitty", "libgl1-mesa-dri"), *seat.command, stderr=subprocess.DEVNULL)
    session = seat.session("雨燕; 1").prompt().ask()
    until(lambda: windows.desktop.displayed() == 1)
    session.answer().fail()
    until(lambda: windows.desktop.titles()[-1].endswith("failed"))
    assert windows.desktop.titles() == ["雨燕; 1: needs your permission", "雨燕; 1: failed"]
