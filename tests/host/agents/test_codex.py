"""What Codex's table of turns, its daemon and its terminals add to its hooks."""

import contextlib
import json
import sys
import time

import pytest

from tailbell.common import home
from tailbell.core.events import Event
from tailbell.host.agents import codex_clients
from tailbell.host.agents.codex import Codex
from tests.rigs.agents.codex_state import Daemon, Turns
from tests.rigs.channels.services import Slack
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

THREAD, CHILD = "01a2d6af-f8e6-7fe0-be32-6d28a33ed47f", "01a2d6b1-9c98-7e82-8223-2f011b424eab"
DAEMON = ("app-server", "--listen", "unix://")
ASK = {"tool_name": "Bash", "tool_input": {"command": "make"}}


@pytest.fixture
def folder(scratch, monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", {"CODEX_HOME": str(scratch / "a ?b#")})
    return scratch / "a ?b#"


def state():
    status = Codex().status(Event(session=THREAD))
    return status and (status.state, status.ending, status.reason)


@pytest.mark.parametrize(
    ("status", "code", "expected"),
    [
        ("completed", None, ("resting", "done", "")),
        ("interrupted", None, ("resting", "", "")),
        ("failed", "usageLimitExceeded", ("resting", "error", "rate_limit")),
        ("failed", {"responseStreamDisconnected": {"httpStatusCode": None}}, ("resting", "error", "")),
        ("postponed", None, None),
    ],
)
def test_the_latest_turn_says_how_it_ended(folder, status, code, expected):
    turns = Turns(folder)
    turns.begin(THREAD, "left open by a crash")
    turns.begin(THREAD, "latest")
    assert state() == ("working", "", "")
    turns.end("latest", status, code)
    assert state() == expected


def test_a_subagent_is_work_until_it_ends_in_any_way_and_a_plan_is_a_question(folder):
    turns = Turns(folder)
    turns.begin(THREAD, "main")
    turns.begin(CHILD, "errand", root="main")
    turns.end("main")
    assert state() == ("working", "", "")
    turns.end("errand", "failed", "other")
    assert state() == ("resting", "done", "")
    turns.add_plan(THREAD, "main")
    assert state() == ("resting", "question", "")


def test_a_fork_in_mid_turn_is_no_subagent(folder):
    turns = Turns(folder)
    turns.begin(THREAD, "main")
    turns.end("main")
    turns.begin(CHILD, "main")
    assert state() == ("resting", "done", "")


def test_the_table_is_found_where_the_config_moves_it(folder):
    Turns(folder / "local").begin(THREAD, "main")
    assert state() is None
    (folder / "config.toml").write_text(f"sqlite_home = '{folder}/local'\n")
    assert state() == ("working", "", "")


def test_a_table_that_is_not_understood_has_no_state_and_doctor_is_told(folder):
    assert Codex().state_problem() is None
    turns = Turns(folder)
    turns.begin(THREAD, "main")
    assert Codex().state_problem() is None
    turns.execute("ALTER TABLE thread_turns RENAME COLUMN status TO phase")
    assert state() is None
    assert "no such column: status" in Codex().state_problem()
    (folder / "thread_history_2.sqlite").touch()
    assert "thread_history_2" in Codex().state_problem()


@pytest.mark.skipif(sys.platform == "win32", reason="Python has no Unix sockets there")
def test_the_daemon_is_asked_again_only_when_it_has_news(folder):
    codex, prompt = Codex(), Event(session=THREAD, unconfirmed=True)
    assert codex.dialog_status(prompt) is None
    with contextlib.closing(Daemon(folder)) as daemon:
        assert [codex.dialog_status(prompt).state for _ in range(5)] == ["working"] * 5
        assert len(daemon.clients) == 1
        daemon.set_flags("waitingOnApproval")
        assert codex.dialog_status(prompt).state == "waiting"
    assert codex.dialog_status(prompt) is None


@pytest.mark.parametrize(
    ("line", "is_headless"),
    [
        ("codex exec fix", True),
        ("codex -m big --search e fix", True),
        ("codex review", True),
        ("codex --no-daemon -p review", False),
        ("codex resume review", False),
        ("codex", False),
    ],
)
def test_only_a_subcommand_makes_a_run_headless(line, is_headless):
    assert codex_clients.is_headless(line.encode().split()) == is_headless


class Session:
    """Plays Codex's part, with a process that has its command line."""

    def __init__(self, machine, *arguments, thread=THREAD, **env):
        self.machine, self.thread, self.env = machine, thread, env
        machine.write(arguments[0], "sleep 600; true")  # so that the shell takes it for its script
        self.pid = machine.start("sh", *arguments).pid

    def send(self, event, **fields):
        payload = {"session_id": self.thread, "cwd": str(self.machine.home / "heron"), "hook_event_name": event}
        python = (self.machine.home / ".tailbell/python").read_text().strip()
        code = "import sys; from tailbell.host.hook import main; main(*sys.argv[1:])"
        env = self.env | {"PYTHONPATH": str(self.machine.home / ".tailbell/lib")}
        self.machine.execute(python, "-c", code, "codex", str(self.pid), input=json.dumps(payload | fields), env=env)
        return self


@pytest.mark.system
def test_an_api_error_reaches_a_channel_under_python_36_from_a_session_and_from_exec(host_side):
    turns = Turns(host_side.home / ".codex")
    with contextlib.closing(Slack()) as slack:
        host_side.configure(**slack.settings)
        for count, (thread, arguments) in enumerate([(THREAD, ("resume",)), (CHILD, ("exec",))], start=1):
            turns.begin(thread, thread)
            session = Session(host_side, *arguments, thread=thread).send("UserPromptSubmit")
            turns.end(thread, "failed", "usageLimitExceeded")
            if "exec" in arguments:
                session.send("SessionEnd")
            until(lambda count=count: len(slack.messages) == count)
        assert all("failed" in message and "rate limit" in message for message in slack.messages)
    assert not any(
        b"what the server said" in content for path, content in host_side.files().items() if "tailbell" in path
    )
    assert host_side.faults() == []


@pytest.mark.system
def test_a_goal_that_begins_with_no_hook_rings_once_at_its_end(installed):
    installed.configure(min_seconds=0)
    listener, turns = installed.listen(), Turns(installed.home / ".codex")
    turns.begin(THREAD, "hello")
    session = Session(installed, "resume").send("UserPromptSubmit").send("Stop")
    turns.end("hello")
    earlier = listener.shown(kind="done")

    turns.begin(THREAD, "first")
    listener.withdrawn(earlier)
    for turn, following in (("first", "second"), ("second", "third")):
        session.send("Stop")
        turns.end(turn)
        turns.begin(THREAD, following)
    time.sleep(2)
    assert listener.kinds == ["done"]
    session.send("Stop")
    turns.end("third")
    listener.until(lambda: listener.kinds == ["done", "done"])


@pytest.mark.system
def test_behind_the_daemon_a_prompt_rings_only_while_it_waits_for_the_person(installed):
    listener = installed.listen()
    with contextlib.closing(Daemon(installed.home / ".codex")) as daemon:
        Session(installed, *DAEMON).send("PermissionRequest", **ASK)
        until(lambda: daemon.clients)
        time.sleep(1.5)  # its reviewer thinks
        assert listener.shows == []
        daemon.set_flags("waitingOnApproval")
        prompt = listener.shown(kind="permission")
        daemon.set_flags()
        listener.withdrawn(prompt)


@pytest.mark.system
def test_behind_the_daemon_mute_is_the_terminals_own(installed):
    """There is no socket here, so the hooks decide."""
    listener = installed.listen()
    Session(installed, *DAEMON, thread=CHILD, TAILBELL_MUTE="1").send("UserPromptSubmit").send(
        "PermissionRequest", **ASK
    )
    listener.shown(kind="permission")

    installed.provide((installed.bin / "cat").resolve(), "codex")
    terminal = Terminal(installed, "env", "codex", env={"TAILBELL_MUTE": "1"})
    terminal.enter("a prompt")
    session = Session(installed, *DAEMON).send("UserPromptSubmit")
    terminal.tmux("kill-server")  # the work goes on without it
    session.send("PermissionRequest", **ASK)
    until(lambda: "TAILBELL_MUTE" in installed.run("history").stdout)
    assert len(listener.shows) == 1
