"""The `terminal` and `tmux` channels, on real pseudo-terminals and a real tmux with default settings."""

import os
import re
import signal
import termios

import pytest

from tailbell import channels
from tailbell.common.terminal import places
from tailbell.core.errors import UndeliveredError
from tailbell.core.events import Event
from tailbell.core.notices import Notice
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tests.rigs.agents.claude import Claude
from tests.rigs.desk.seats import Pty, Seat, Tmux
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

pytestmark = pytest.mark.system

OSC_9 = "\033]9;Title · Body\a"
OSC_777 = "\033]777;notify;Title;Body\a"
OSC_99 = "\033]99;i=n1:d=0;Title\033\\\033]99;i=n1:p=body;Body\033\\"
HOSTILE = "-t 'a' \"b\" #(touch pwned) #{pid} #[bg=red]## %Y $HOME \\; \033]52;c;eA==\a\x9c 雨燕;"
HOSTILE_AS_TEXT = "-t 'a' \"b\" #(touch pwned) #{pid} #[bg=red]## %Y $HOME \\; ]52;c;eA== 雨燕;"


def channel(name, process, config=""):
    where = places.of_process(until(process.environ), process.pid)
    return channels.load(name, Settings(config, {}), Event(place=where))


def banner(title="Title", body="Body", **fields):
    return Banner(Notice(id="n1", **fields), title, body)


def seated(machine, **env):
    seat = Seat(machine)
    return Pty(machine, *seat.command, **env), seat


def all_written(terminal):
    with open(os.open(terminal.device, os.O_WRONLY | os.O_NOCTTY), "w") as device:
        device.write("<end>")
    terminal.gets("<end>")
    return terminal.text.partition("<end>")[0]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"TERM_PROGRAM": "iTerm.app"}, OSC_9),
        ({"LC_TERMINAL": "iTerm2"}, OSC_9),  # over ssh
        ({"TERM": "xterm-ghostty"}, OSC_777),
        ({"TERM_PROGRAM": "WezTerm"}, OSC_777),
        ({"KONSOLE_VERSION": "230805"}, OSC_777),
        ({"TERM": "xterm-kitty", "TERM_PROGRAM": "iTerm.app"}, OSC_99),  # started from iTerm2
        ({"TERM_PROGRAM": "vscode", "TERM_PROGRAM_VERSION": "1.113.0"}, OSC_99),
        ({"TERM_PROGRAM": "vscode", "TERM_PROGRAM_VERSION": "1.96.2"}, "\a"),
        ({"TERM_PROGRAM": "vscode", "VSCODE_GIT_ASKPASS_NODE": "/home/ada/.cursor-server/node"}, "\a"),
        ({"TERM_PROGRAM": "vscode", "TMUX": "/gone,1,0", "TMUX_PANE": "%0"}, OSC_99),  # started from tmux
        ({"TERM_PROGRAM": "iTerm.app", "STY": "1.pts-0"}, "\a"),
        ({"LC_TERMINAL": "iTerm2", "TERM": "tmux-256color"}, "\a"),  # ssh from inside tmux
        ({"TERM_PROGRAM": "Apple_Terminal"}, "\a"),
        ({"TERM_PROGRAM": "zed"}, "\a"),  # it has no handler for OSC 9
        ({}, "\a"),
    ],
)
def test_each_terminal_gets_the_sequence_that_it_knows(laptop, env, expected):
    terminal, seat = seated(laptop, **env)
    outlet = channel("terminal", seat.process)
    assert outlet.check() is None
    outlet.show(banner())
    assert all_written(terminal) == expected


@pytest.mark.parametrize(
    ("term", "pattern"),
    [
        ("iterm", "\033]9; 4;{text}\a"),
        ("foot", "\033]777;notify;4,{field};{field}\a"),
        ("kitty", "\033]99;i=n1:d=0;4;{text}\033\\\\\033]99;i=n1:p=body;{text}\033\\\\"),
    ],
)
def test_text_cannot_end_its_sequence_or_start_another(laptop, term, pattern):
    terminal, seat = seated(laptop, TERM=term)
    channel("terminal", seat.process).show(banner("4;" + HOSTILE, HOSTILE))
    text, field = "[^\0-\x1f\x7f-\x9f]+雨燕;", "[^;\0-\x1f\x7f-\x9f]+雨燕,"
    assert re.fullmatch(pattern.format(text=text, field=field), all_written(terminal))


def test_a_quiet_notice_and_sound_off_ring_no_bell(laptop):
    terminal, seat = seated(laptop)
    channel("terminal", seat.process).show(banner(silent=True))
    muted = channel("terminal", seat.process, "TAILBELL_SOUND=0")
    muted.show(banner())
    assert all_written(terminal) == ""
    assert "TAILBELL_SOUND" in muted.check()


def test_a_stopped_terminal_is_given_up_on(laptop):
    terminal, seat = seated(laptop)
    outlet = channel("terminal", seat.process)
    with open(os.open(terminal.device, os.O_WRONLY | os.O_NOCTTY), "w") as device:
        termios.tcflow(device, termios.TCOOFF)
        with pytest.raises(UndeliveredError, match="takes no output"):
            outlet.show(banner())


@pytest.mark.parametrize(("name", "reason"), [("terminal", "has no terminal"), ("tmux", "not inside tmux")])
def test_without_a_terminal_it_says_so(laptop, name, reason):
    seat = Seat(laptop)
    laptop.start(*seat.command, env={"TERM": "xterm"}, start_new_session=True)
    outlet = channel(name, seat.process)
    assert reason in outlet.check()
    with pytest.raises(UndeliveredError, match=reason):
        outlet.show(banner())


def test_a_prompt_rings_and_its_answer_closes_it_under_python_36(host_side):
    host_side.configure(channels="terminal")
    terminal, seat = seated(host_side, TERM="xterm-kitty")
    session = seat.session("雨燕").prompt().ask()
    terminal.gets(";雨燕: needs your permission\033\\")
    key = re.search(r"i=(\w+):d=0", terminal.text)[1]
    session.answer()
    terminal.gets(f"\033]99;i={key}:p=close;")
    assert terminal.text.count("needs your permission") == 1
    assert host_side.faults() == []


def test_a_killed_agent_rings_in_the_terminal_that_it_left(installed):
    installed.configure(channels="terminal", min_seconds=0)
    seat = Seat(installed)
    terminal = Pty(installed, "sh", "-c", f"{seat.line}; cat", TERM="foot")
    seat.session().prompt()
    seat.process.kill()
    terminal.gets("\033]777;notify;heron: failed;")


def test_a_script_rings_its_terminal_after_it_has_ended(laptop):
    laptop.configure(channels="terminal")
    terminal = Pty(laptop, "sh", "-c", f"{laptop.tailbell} ring 'data is in'; cat", TERM="foot")
    terminal.gets("\033]777;notify;")
    terminal.gets("data is in")


def test_from_a_hidden_tmux_window_it_reaches_the_terminal_attached_now(host_side):
    host_side.configure(channels="terminal")
    tmux = Tmux(host_side, LC_TERMINAL="iTerm2")  # where it was started; tmux itself is not on PATH
    terminal = Pty(host_side, *tmux.attach, TERM_PROGRAM="WezTerm")
    tmux.attached()
    tmux.seat.session().prompt().ask()
    terminal.gets("\033]777;notify;heron: needs your permission;Claude Code on ")
    assert "\033]9;" not in terminal.text
    assert host_side.faults() == []


def test_the_real_claude_code_rings_through_tmux(installed):
    installed.configure(channels="terminal")
    claude = Claude(installed).in_terminal()
    terminal = Pty(installed, "tmux", "-u", "-S", claude.socket, "attach", TERM_PROGRAM="WezTerm")
    terminal.gets("Claude")
    claude.enter("RUN:touch")
    terminal.gets("\033]777;notify;heron: needs your permission;")


def test_of_several_clients_the_one_that_shows_the_pane_rings(laptop):
    tmux = Tmux(laptop)
    tmux("select-window", "-t", "agent", ";", "new-session", "-d", "-s", "play", "cat")
    near = Pty(laptop, *tmux.attach, TERM_PROGRAM="WezTerm")
    tmux.attached()
    far = Pty(laptop, *tmux.attach[:-1], "play", TERM_PROGRAM="WezTerm")
    tmux.attached(2)
    channel("terminal", tmux.seat.process).show(banner())
    near.gets(OSC_777)
    assert OSC_777 not in all_written(far)


def test_a_terminal_that_names_itself_to_tmux_needs_no_variable(laptop):
    tmux = Tmux(laptop)
    terminal = Pty(laptop, *tmux.attach)
    terminal.gets("\033[>q")
    os.write(terminal.master, b"\033P>|ghostty 1.2.0\033\\")
    until(lambda: "ghostty" in tmux("list-clients", "-F", "#{client_termtype}"))
    channel("terminal", tmux.seat.process).show(banner())
    terminal.gets(OSC_777)


def test_in_control_mode_the_sequence_travels_as_the_panes_output(laptop):
    tmux = Tmux(laptop)
    terminal = Pty(laptop, tmux.attach[0], "-CC", *tmux.attach[1:], TERM_PROGRAM="iTerm.app")
    tmux.attached()
    channel("terminal", tmux.seat.process).show(banner())
    terminal.gets("%output %0 \\033]9;Title")
    assert "\033]9" not in terminal.text


def test_a_detached_or_frozen_tmux_is_reported(laptop):
    tmux = Tmux(laptop)
    outlet = channel("terminal", tmux.seat.process)
    assert "no terminal is attached" in outlet.check()
    status_line = channel("tmux", tmux.seat.process)
    os.kill(tmux.pid, signal.SIGSTOP)
    assert "does not answer" in status_line.check()


def test_a_later_server_on_the_same_socket_is_not_mistaken_for_the_sessions(laptop):
    process = Tmux(laptop).seat.process
    where = places.of_process(until(process.environ), process.pid)
    where["TMUX"] = re.sub(r",\d+,", f",{Tmux(laptop).pid},", where["TMUX"])
    assert "gone" in channels.load("tmux", Settings("", {}), Event(place=where)).check()


def test_tmux_shows_hostile_text_as_it_is_and_flags_the_window(host_side):
    host_side.configure(channels="tmux", preview=1, title="{preview}")
    tmux = Tmux(host_side)
    outer = Terminal(host_side, "env", "-u", "TMUX", *tmux.attach, env={"LANG": "C.UTF-8"}, size=(140, 10))
    tmux.attached()
    tmux.seat.session().prompt().ask(HOSTILE)
    outer.shows(HOSTILE_AS_TEXT, timeout=20)
    assert tmux("list-windows", "-F", "#{window_name}#{window_bell_flag}").split() == ["agent1", "other0"]
    assert "雨燕" not in tmux("show-options", "-g")
    until(lambda: not list(host_side.home.glob(".tailbell/tmux-*")))
    assert not list(host_side.root.rglob("pwned"))
    assert host_side.faults() == []


def test_with_both_channels_a_plain_terminal_gets_one_bell(laptop):
    tmux = Tmux(laptop)
    terminal = Pty(laptop, *tmux.attach)
    tmux.attached()
    for name in ("terminal", "tmux"):
        channel(name, tmux.seat.process, "TAILBELL_CHANNELS=terminal,tmux").show(banner())
    terminal.gets("Title · Body")
    terminal.gets("\a")
    assert all_written(terminal).count("\a") == 1


def test_a_detached_tmux_keeps_the_flag_for_the_next_visit(laptop):
    tmux = Tmux(laptop)
    channel("tmux", tmux.seat.process).show(banner())
    until(lambda: tmux("display-message", "-p", "-t", "agent", "#{window_bell_flag}") == "1")


def test_the_message_reaches_a_person_in_another_tmux_session(installed):
    installed.configure(channels="tmux")
    tmux = Tmux(installed)
    tmux("new-session", "-d", "-s", "play", "cat")
    terminal = Pty(installed, *tmux.attach[:-1], "play")
    tmux.attached()
    tmux.seat.session().prompt().ask()
    terminal.gets("heron: needs your permission")
