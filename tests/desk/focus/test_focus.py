"""Presence, what is in front, and clicks: on macOS, with stand-ins for its tools, and whatever a host sends."""

import os
import threading
import time

import pytest

from tailbell.common import bare_os, processes
from tailbell.common.terminal import places
from tailbell.core.notices import Notice
from tailbell.desk.focus import attention, session_window, window_systems
from tailbell.desk.focus.attention import Attention
from tailbell.desk.focus.window_systems import MacOS
from tailbell.desk.remote import hosts
from tailbell.desk.remote.ssh import shells
from tests.rigs.desk.lookalikes import Lookalikes
from tests.rigs.desk.seats import Pty, Seat
from tests.rigs.waiting import until

UUID = "C898A315-42EC-4D5E-93D7-7D34D4AD1C6C"
ITERM = {
    "TERM_PROGRAM": "iTerm.app",
    "ITERM_SESSION_ID": f"w0t1p0:{UUID}",
    "__CFBundleIdentifier": "com.googlecode.iterm2",
}
WEZTERM = {"TERM_PROGRAM": "WezTerm", "WEZTERM_PANE": "0", "WEZTERM_UNIX_SOCKET": "/tmp/gui-sock-7"}
CODE = {"editor": "code"}
CLUSTER = "vscode-remote://ssh-remote%2Bcluster"
HEX = "vscode-remote://ssh-remote+7b22686f73744e616d65223a22487063227d"  # {"hostName":"Hpc"}


@pytest.fixture
def mac(laptop, monkeypatch):
    """Gives this process the laptop's environment."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in laptop.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(attention, "_LONGEST_WAIT_SECONDS", 60.0)
    return Lookalikes(laptop)


@pytest.fixture
def iterm(mac, monkeypatch):
    """A session's place in the tab that is in front."""
    monkeypatch.setattr(processes, "terminal", {7: "/dev/ttys007"}.get)
    mac.set(front="com.googlecode.iterm2", script="/dev/ttys007")
    return ITERM | {"leader": "7"}


def notice(where, folder="/proj/heron", **fields):
    known = {"id": "n1", "kind": "permission", "agent": "claude", "host": bare_os.hostname()}
    return Notice(place=where, folder=folder, **known | fields)


def is_looking(at, link="local"):
    return Attention(MacOS()).is_looking_at(at, link)


def click(mac, on, link="local"):
    session_window.go_to(on, link, MacOS())
    return mac.calls()


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, True),
        ({"idle": 25}, False),
        ({"locked": True}, False),
        ({"front": "com.apple.Safari"}, False),
        ({"script": "/dev/ttys008"}, False),
        ({"script": None}, False),  # the Automation permission was refused
    ],
)
def test_looking_takes_the_person_the_application_and_the_very_tab(mac, iterm, state, expected):
    mac.set(**state)
    assert is_looking(notice(iterm)) is expected


def test_macos_is_not_made_to_ask_for_a_permission_about_an_application_in_the_back(mac, iterm):
    mac.set(front="com.apple.Safari")
    assert not is_looking(notice(iterm))
    assert {call[0] for call in mac.calls()} == {"ioreg", "lsappinfo"}


@pytest.mark.parametrize(
    "doubt",
    [{"STY": "1.ttys001"}, {"TMUX": "/gone,1,0"}, {"SLURM_JOB_ID": "41"}, {"TERM": "xterm-ghostty"}, {"leader": ""}],
)
def test_in_doubt_nobody_is_looking(iterm, doubt):
    assert not is_looking(notice(iterm | doubt))


def test_a_prompt_in_an_editor_is_held_for_a_while_only(mac, monkeypatch):
    mac.editor_has("file:///proj/heron")
    mac.set(front="com.microsoft.VSCode")
    monkeypatch.setattr(attention, "EDITOR_SECONDS", 2.0)
    person = Attention(MacOS())
    assert not person.is_looking_at(notice(CODE).but(kind="done"), "local")
    assert person.is_looking_at(notice(CODE), "local")
    until(lambda: not person.is_looking_at(notice(CODE), "local"))


@pytest.mark.parametrize(("pane", "expected"), [(0, True), (4, False)])
def test_wezterm_is_asked_for_its_pane(mac, pane, expected):
    mac.set(front="com.github.wez.wezterm", pane=pane)
    assert is_looking(notice(WEZTERM)) is expected


@pytest.mark.parametrize(
    ("uris", "title", "expected"),
    [
        ([f"{CLUSTER}/proj/heron"], None, True),  # one window needs no permission
        ([f"{CLUSTER}/proj/egret"], None, False),
        (["file:///proj/heron"], None, False),
        ([f"{CLUSTER}/proj/heron", f"{CLUSTER}/proj/egret"], None, False),
        ([f"{CLUSTER}/proj/heron", f"{CLUSTER}/proj/egret"], "a.py — heron [SSH: cluster]", True),
        ([f"{CLUSTER}/proj/heron", f"{CLUSTER}/proj/egret"], "heron — egret [SSH: cluster]", False),
        ([f"{CLUSTER}/proj/heron", f"{CLUSTER}/old/heron"], "a.py — heron [SSH: cluster]", False),
    ],
)
def test_an_editor_counts_when_its_front_window_holds_the_project(mac, uris, title, expected):
    mac.editor_has(*uris)
    mac.set(front="com.microsoft.VSCode", script=title)
    assert is_looking(notice(CODE, "/proj/heron/src"), "cluster") is expected


@pytest.mark.parametrize(
    ("state", "expected"), [({"idle": 45}, True), ({"idle": 90}, False), ({"locked": True}, False)]
)
def test_presence_is_asked_for_once_however_often_it_is_wanted(mac, state, expected):
    mac.set(**state)
    person, before = Attention(MacOS()), set(threading.enumerate())
    person.is_present()
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert {person.is_present() for _ in range(200)} == {expected}
    assert sum("IOHIDSystem" in call for call in mac.calls()) == 1


def test_a_hung_desktop_costs_a_burst_one_wait_and_every_banner_shows(monkeypatch):
    waits, released = [], threading.Event()

    class Hung(window_systems.WindowSystem):
        def idle_seconds(self):
            released.wait()
            return 0.0

    real_join = threading.Thread.join
    monkeypatch.setattr(attention, "_TOGETHER_SECONDS", 60.0)
    monkeypatch.setattr(threading.Thread, "join", lambda thread, wait: waits.append(wait) or real_join(thread, wait))
    person = Attention(Hung())
    assert not person.is_present()
    assert not any(person.is_looking_at(notice(ITERM, id=str(n)), "local") for n in range(20))
    released.set()
    assert sum(waits) == 1.0


def test_an_answer_from_before_a_sleep_is_not_used(mac, iterm, monkeypatch):
    person = Attention(MacOS())
    until(person.is_present)
    assert person.is_looking_at(notice(iterm), "local")
    mac.set(locked=True)
    morning = time.time() + 8 * 3600
    monkeypatch.setattr(time, "time", lambda: morning)
    assert not person.is_present()
    assert not person.is_looking_at(notice(iterm), "local")


def test_gnome_on_wayland_tells_presence_and_a_locked_session_ends_it(mac, laptop, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    laptop.script("dbus-send", "#!/bin/sh\nprintf 'method return time=1 serial=9\\n   uint64 1500\\n'")
    laptop.script("loginctl", "#!/bin/sh\necho LockedHint=yes")
    assert window_systems.current().idle_seconds() == 1.5
    assert window_systems.current().is_locked()


def test_x11_names_the_tools_that_it_lacks(mac, monkeypatch):
    monkeypatch.setenv("DISPLAY", "none")
    assert "install xdotool and xprintidle" in Attention().check()
    assert not Attention().is_looking_at(notice({"WINDOWID": "7"}), "local")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (ITERM, [["open", f"iterm2:reveal?sessionid=w0t1p0:{UUID}"], ["open", "-b", "com.googlecode.iterm2"]]),
        (WEZTERM, [["wezterm", "cli", "--no-auto-start", "activate-pane", "--pane-id", "0"]]),
        ({"__CFBundleIdentifier": "com.mitchellh.ghostty"}, [["open", "-b", "com.mitchellh.ghostty"]]),
        ({"editor": "cursor"}, [["cursor", "--folder-uri", "file:///proj/heron"]]),
        (ITERM | CODE, [["code", "--folder-uri", "file:///proj/heron"]]),  # the editor was started from iTerm2
    ],
)
def test_a_click_goes_to_the_tab_or_else_the_application(mac, where, expected):
    assert click(mac, notice(where)) == expected


@pytest.mark.parametrize(
    ("link", "uris", "expected"),
    [
        ("cluster", [f"{CLUSTER}/proj", f"{CLUSTER}/proj/heron", "file:///proj/heron/src"], f"{CLUSTER}/proj/heron"),
        ("cluster", [f"{CLUSTER}/proj/her", f"{CLUSTER}/proj/a.code-workspace"], f"{CLUSTER}/proj/a.code-workspace"),
        ("cluster", [f"{CLUSTER}/elsewhere", "file:///notes"], f"{CLUSTER}/elsewhere"),
        ("Hpc", [f"{HEX}/proj/heron", f"{HEX}/proj/egret"], f"{HEX}/proj/heron"),
        ("Hpc", ["file:///proj/heron"], f"{HEX}/proj/heron/src"),
    ],
)
def test_a_click_names_the_window_that_is_open_not_a_subfolder(mac, link, uris, expected):
    mac.editor_has(*uris)
    flag = "--file-uri" if expected.endswith("workspace") else "--folder-uri"
    assert click(mac, notice(CODE, "/proj/heron/src"), link) == [["code", flag, expected]]


def test_a_host_behind_a_command_gets_its_containers_window_and_never_one_over_ssh(mac, monkeypatch):
    monkeypatch.setattr(hosts, "via", lambda _: ["docker", "exec", "-i", "box"])
    assert click(mac, notice(CODE), "box") == [["open", "-b", "com.microsoft.VSCode"]]
    mac.editor_has(uri := "vscode-remote://dev-container%2B2f70726f6a/proj/heron")
    assert click(mac, notice(CODE), "box")[-1] == ["code", "--folder-uri", uri]


def test_a_damaged_list_of_windows_costs_nothing(mac, laptop):
    laptop.write(".config/Code/User/globalStorage/storage.json", '{"windowsState": {"openedWindows": [7]}}')
    assert click(mac, notice(CODE)) == [["code", "--folder-uri", "file:///proj/heron"]]


@pytest.mark.parametrize(
    "folder", ["--install-extension=x", "", "heron", "/a/../b", "//other/a", "/a\nb", "/a\0", "/\ud800", "/a" * 600]
)
def test_a_hosts_bad_folder_gets_just_the_application(mac, folder):
    assert click(mac, notice(CODE, folder), "cluster") == [["open", "-b", "com.microsoft.VSCode"]]


@pytest.mark.parametrize("where", [{}, ITERM, WEZTERM, {"editor": "open"}, {"editor": "/bin/sh", "WINDOWID": "7"}])
@pytest.mark.parametrize(("link", "host"), [("nobody-logs-in", bare_os.hostname()), ("local", "shares-this-home")])
def test_another_machine_cannot_name_a_program_or_a_window_here(mac, iterm, where, link, host):
    assert click(mac, notice(where, host=host), link) == []
    assert not is_looking(notice(iterm | where, host=host, in_view=True), link)


@pytest.mark.parametrize("text", ["-a Calculator", "x;y&z=1", "'\"", "#(id)", "1\n2", "\0", "٣"])
def test_a_local_field_that_is_not_what_it_should_be_is_not_passed_on(mac, laptop, text):
    for name in ("open", "wezterm", "kitty", "xdotool", "tmux"):
        laptop.script(name, f"#!/bin/sh\ntouch {laptop.root}/ran")
    fields = ("ITERM_SESSION_ID", "WEZTERM_PANE", "KITTY_WINDOW_ID", "KITTY_LISTEN_ON", "WINDOWID", "leader")
    where = dict.fromkeys(("__CFBundleIdentifier", "TMUX_PANE", *fields), text)
    for extra in ({"TERM": "iterm"}, {"TERM": "kitty"}, {"TERM": "wezterm"}, {"TMUX": text}):
        for desktop in (MacOS(), window_systems.X11()):
            session_window.go_to(notice(where | extra), "local", desktop)
    assert not (laptop.root / "ran").exists()


def test_a_chat_panel_drops_what_it_inherited_from_a_terminal():
    inherited = ITERM | {"TERM": "tmux", "TMUX": "/tmp/t,1,0", "SECRET": "x"}
    panel = {"VSCODE_AGENT_FOLDER": "/home/ada/.cursor-server"}
    assert places.of_process(inherited | panel, 0, in_panel=True) == {"editor": "cursor"}
    assert places.of_process({"SECRET": "x"}, 0) == {}


@pytest.mark.system
def test_terminal_app_is_asked_by_the_sessions_device(mac, laptop):
    seat = Seat(laptop)
    terminal = Pty(laptop, *seat.command, TERM_PROGRAM="Apple_Terminal")
    where = places.of_process(until(seat.process.environ), seat.process.pid)
    mac.set(front="com.apple.Terminal", script=terminal.device)
    assert is_looking(notice(where))
    assert click(mac, notice(where))[-1][::3] == ["osascript", terminal.device]


@pytest.mark.system
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("tb-hpc", 1),
        ("-A -p 22 ada@tb-hpc -L 1:a:2", 1),
        ("tb-hpc -t tmux attach -d", 1),
        ("-J tb-hpc other", 0),
        ("-N tb-hpc", 0),
        ("tb-hpc make -t", 0),
    ],
)
def test_only_an_interactive_login_to_the_host_is_its_terminal(mac, laptop, arguments, expected):
    alias = laptop.root.parent.name  # unlike that of any test that runs beside this one
    name = f"ssh {arguments}".replace("tb-hpc", alias)
    terminal = Pty(laptop, "/bin/bash", "-c", f"exec -a '{name}' cat", **ITERM)
    until(lambda: bare_os.read(f"/proc/{terminal.process.pid}/cmdline").startswith(b"ssh"))
    assert [each["ITERM_SESSION_ID"] for each in shells.places(alias)] == [ITERM["ITERM_SESSION_ID"]] * expected


@pytest.mark.parametrize(("arguments", "expected"), [("exec -it tb-box bash", 1), ("logs -f tb-box", 0)])
def test_a_shell_in_a_container_is_its_terminal(mac, laptop, monkeypatch, arguments, expected):
    name = laptop.root.parent.name
    monkeypatch.setattr(hosts, "via", lambda _: ["/usr/bin/docker", "exec", "-i", name])
    terminal = Pty(laptop, "/bin/bash", "-c", f"exec -a 'docker {arguments.replace('tb-box', name)}' cat", **ITERM)
    until(lambda: bare_os.read(f"/proc/{terminal.process.pid}/cmdline").startswith(b"docker"))
    assert len(shells.places("box")) == expected


@pytest.mark.system
def test_the_ssh_of_macos_hides_its_variables_and_is_placed_by_its_terminals_process(mac, laptop, monkeypatch):
    seat = Seat(laptop)
    terminal, pid = Pty(laptop, *seat.command), seat.process.pid
    monkeypatch.setattr(shells, "commands", lambda program: {pid: [program, "cluster"]})
    answers = {
        f"-E -o command= -p {pid}": "ssh cluster",
        f"-o tty= -p {pid}": terminal.device.removeprefix("/dev/"),
        f"-o ppid= -p {pid}": "  412",
        "-o comm= -p 412": "/Users/ada/Library/Application Support/iTerm2/iTermServer-3.5.14",
    }
    cases = "".join(f'"-ww {asked}") echo "{answer}";;' for asked, answer in answers.items())
    laptop.script("ps", f'#!/bin/sh\ncase "$*" in {cases} *) exit 1;; esac')
    monkeypatch.setattr(processes, "_HAS_PROC", False)
    remote = notice({"TERM": "xterm"}, in_view=True)
    mac.set(front="com.googlecode.iterm2", script=terminal.device)
    select, activate = click(mac, remote, "cluster")
    assert "iterm2" in select[2]
    assert (select[3:], activate) == ([terminal.device], ["open", "-b", "com.googlecode.iterm2"])
    assert is_looking(remote, "cluster")


def test_without_proc_a_process_is_read_from_ps(mac, laptop, monkeypatch):
    monkeypatch.setattr(processes, "_HAS_PROC", False)
    line = "tmux attach TERM=xterm SSH_CONNECTION=10.0.0.1 5 10.0.0.2 22 __CFBundleIdentifier=com.apple.Terminal"
    laptop.script("ps", f'#!/bin/sh\ncase "$*" in "-ww -E -o command= -p 7") echo "{line}";; *tty=*) echo "??";; esac')
    assert processes.environment(7) == {
        "TERM": "xterm",
        "SSH_CONNECTION": "10.0.0.1 5 10.0.0.2 22",
        "__CFBundleIdentifier": "com.apple.Terminal",
    }
    assert processes.terminal(7) is None
