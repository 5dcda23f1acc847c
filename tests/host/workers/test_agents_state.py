"""Ringing by Claude Code's own state and process, through the registered hooks. tests/slow has the real agent."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tailbell.core.events import Event
from tailbell.host import identity
from tests.rigs import programs
from tests.rigs.machine import HEADLESS
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def listener(installed):
    installed.configure(min_seconds=0)
    return installed.listen()


def settled(machine, listener):
    """The banners up to a finish that is sent last, and so waits as long as any before it."""
    last = machine.session("last").stop()
    listener.shown(session=last.id)
    return [(show["project"], show["kind"]) for show in listener.shows if show["project"] != "last"]


def busy(machine, project="heron", **env):
    return machine.session(project, **env).with_process().prompt().set_status("busy", time.time())


def watcher_of(session):
    (marker,) = session.machine.home.glob(f".tailbell/watching/{session.id}.*")
    watcher = psutil.Process(int(marker.read_text()))
    until(lambda: catches(watcher, signal.SIGTSTP))  # the last handler that it sets
    return marker, watcher


def catches(process, number):
    caught = Path(f"/proc/{process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (number - 1) & 1


def states(machine):
    return {each["project"]: each["state"] for each in json.loads(machine.run("status", "--json").stdout)["sessions"]}


def test_vetoed_stops_and_teammates_ring_once_at_rest(installed, listener):
    session = busy(installed).stop().stop("teammate")
    assert settled(installed, listener) == []
    session.stop("teammate").set_status("idle", time.time())
    assert "still run" not in listener.shown(project="heron")["body"]
    assert settled(installed, listener) == [("heron", "done")]


def test_a_state_that_is_no_longer_understood_lets_the_stop_ring_and_doctor_says_so(installed, listener):
    session = busy(installed).stop().set_status("pondering", time.time())
    listener.shown(session=session.id, kind="done")
    assert "no longer understood" in installed.run("doctor", status=None).stdout
    session.set_status("idle", time.time())
    assert "no longer understood" not in installed.run("doctor", status=None).stdout


def test_a_compaction_that_was_asked_for_is_a_turn(installed, listener):
    for trigger in ("auto", "manual"):
        installed.session(trigger).send("PreCompact", trigger=trigger).send("PostCompact", trigger=trigger)
    assert settled(installed, listener) == [("manual", "done")]


def test_only_a_headless_run_that_a_live_session_started_is_silent(installed, listener):
    def fail(project, **env):
        installed.session(project, **env).with_process().prompt().fail()

    fail("no parent", **HEADLESS)
    parent = installed.session("parent", CLAUDE_PID=str(os.getpid())).prompt()  # every process here descends from it
    fail("nested", **HEADLESS)
    fail("typed in")
    fail("batch job", SLURM_JOB_ID="7", **HEADLESS)
    installed.run("run", "--", "false", status=1, env=parent.env | HEADLESS)
    parent.send("SessionEnd")
    rung = {project for project, _ in settled(installed, listener)}
    assert rung == {"no parent", "typed in", "batch job", "home"}
    assert "another agent started it" in installed.run("history").stdout


def test_a_run_that_a_wrapper_detached_is_known_by_what_it_inherited(installed, listener):
    parent = busy(installed, "parent")
    child = installed.start("sleep", "600", env=parent.env)
    installed.session("child", CLAUDE_PID=str(child.pid), **HEADLESS).prompt().fail()
    assert settled(installed, listener) == []


@pytest.mark.parametrize("entry", ["cli", "sdk-ts"])
def test_a_background_session_or_an_sdk_host_rings_for_a_prompt(installed, listener, entry):
    session = busy(installed, CLAUDE_CODE_SESSION_ATTENDED="0", CLAUDE_CODE_ENTRYPOINT=entry)
    session.set_status("waiting", time.time()).ask()
    listener.shown(kind="permission")


def test_a_dialog_that_never_shows_in_the_state_goes_by_hooks(installed, listener):
    session = installed.session().with_process().set_status("idle", time.time() - 9)
    session.send("Notification", notification_type="permission_prompt")
    show = listener.shown(kind="permission")
    session.set_status("busy", time.time())
    settled(installed, listener)
    assert not listener.matching(action="withdraw")
    session.prompt()
    listener.withdrawn(show)


def test_a_status_that_turns_to_waiting_late_withdraws_no_prompt(installed):
    session = busy(installed).ask()
    time.sleep(0.9)  # the lateness itself
    session.set_status("waiting", time.time())
    assert states(installed) == {"heron": "waiting"}


def test_a_schedule_that_fires_behind_a_subagents_dialog_leaves_its_prompt(installed, listener):
    session = busy(installed).set_status("waiting", time.time())
    session.send("PermissionRequest", tool_name="Bash", agent_id="a01")
    listener.shown(kind="permission")
    session.prompt()
    assert states(installed) == {"heron": "waiting"}


def test_a_stop_whose_hook_could_not_start_while_the_home_was_away_rings(installed, listener):
    session, folder = busy(installed), installed.home / ".tailbell"
    watcher_of(session)
    away = folder.rename(installed.home / "away")
    session.stop().set_status("idle", time.time())
    time.sleep(1.5)  # the outage itself
    away.rename(folder)
    listener.shown(session=session.id, kind="done")


@pytest.mark.parametrize(
    ("hook", "fields"), [("PermissionRequest", {"tool_name": "ExitPlanMode"}), ("Elicitation", {"message": "Name?"})]
)
def test_a_hook_gets_its_moment_to_answer_a_plan_or_a_form(installed, hook, fields):
    rival = {"hooks": {hook: [{"hooks": [{"type": "command", "command": "true"}]}]}}
    installed.write("heron/.claude/settings.json", json.dumps(rival))
    installed.session(CLAUDE_PROJECT_DIR=str(installed.home / "heron")).send(hook, **fields)
    (segment,) = installed.home.glob(".tailbell/journal/v1/*")
    assert json.loads(segment.read_text())["wait"] == 1.5


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_plugins_hook_gets_its_moment_to_answer(installed, is_enabled):
    hooks = {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    plugin = installed.write("plugin/hooks/hooks.json", json.dumps(hooks)).parents[1]
    installed.write(
        ".claude/plugins/installed_plugins.json", json.dumps({"plugins": {"okay@shop": [{"installPath": str(plugin)}]}})
    )
    installed.write("heron/.claude/settings.json", json.dumps({"enabledPlugins": {"okay@shop": is_enabled}}))
    installed.session(CLAUDE_PROJECT_DIR=str(installed.home / "heron")).ask()
    (segment,) = installed.home.glob(".tailbell/journal/v1/*")
    assert ("wait" in json.loads(segment.read_text())) == is_enabled


def test_a_subagents_throwaway_worktree_is_not_the_project(installed, listener):
    for marker in ("heron/.git/HEAD", "heron/.claude/worktrees/agent-a01/.git"):
        installed.write(marker, "")
    installed.session("heron/.claude/worktrees/agent-a01").send("PermissionRequest", tool_name="Bash", agent_id="a01")
    assert listener.shown()["project"] == "heron"


def test_a_watcher_that_is_ended_alone_neither_kills_nor_mutes_its_session(installed, listener):
    session = busy(installed).stop()
    marker, watcher = watcher_of(session)
    watcher.terminate()
    until(lambda: not marker.exists())
    assert settled(installed, listener) == [("heron", "done")]


def test_a_stopped_agent_is_alive_and_a_watcher_says_when_slurm_suspends_it(installed):
    session = busy(installed)
    marker, watcher = watcher_of(session)
    session.agent.send_signal(signal.SIGSTOP)
    watcher.send_signal(signal.SIGTSTP)
    until(lambda: marker.read_text().endswith("suspended"))
    assert states(installed) == {"heron": "working"}


class Container:
    """A pid namespace in which Claude Code's stand-in is pid 1."""

    def __init__(self, session):
        if os.geteuid():
            programs.missing("root, for pid namespaces")
        self.session, machine = session, session.machine
        unshare = programs.debian("unshare", "util-linux")
        outer = psutil.Process(machine.start(unshare, "-pf", "--mount-proc", "sleep", "600").pid)
        (self.first,) = until(lambda: [each for each in outer.children() if each.name() == "sleep"])

    def send(self, event, project):
        session = self.session
        payload = json.dumps(session.payload(event, tool_name="Bash", cwd=f"/proj/{project}"))
        enter = (programs.debian("nsenter", "util-linux"), "-p", "-m", "-t", str(self.first.pid))
        env = session.env | {"CLAUDE_PID": "1"}
        session.machine.execute(*enter, "sh", "-c", session.command(event), input=payload, env=env)


def test_containers_with_one_pid_and_one_conversation_are_apart_and_only_a_killed_one_is_dead(installed):
    installed.configure(min_seconds=0)
    containers = {name: Container(installed.session()) for name in ("answered", "paused", "killed")}
    for name, container in containers.items():
        container.session.id = container.session.env["CLAUDE_CODE_SESSION_ID"] = "one-conversation"
        container.send("UserPromptSubmit", name)
        container.send("PermissionRequest", name)
    containers["answered"].send("SessionEnd", "answered")
    assert states(installed) == {"paused": "waiting", "killed": "waiting"}

    containers["killed"].first.kill()
    until(lambda: not containers["killed"].first.is_running())
    for process in installed.running("host.hook"):
        process.suspend()
    for marker in installed.home.glob(".tailbell/watching/*"):
        os.utime(marker, (time.time() - 600,) * 2)
    assert sorted(settled(installed, installed.listen())) == [("paused", "permission")]
    assert "failed" in installed.run("history").stdout


def test_a_twin_in_another_container_does_not_keep_a_killed_agent_alive(installed):
    killed, twin = (str(Container(installed.session()).first.pid) for _ in range(2))
    agent = Event(pid=1, born=identity.birth_of(twin), machine=identity.machine(killed))
    os.kill(int(killed), signal.SIGKILL)
    until(lambda: not identity.runs_in_a_container(agent))
    assert identity.runs_in_a_container(agent.but(machine=identity.machine(twin)))


@pytest.mark.parametrize("is_key_pressed", [False, True])
def test_an_agent_in_a_terminal_is_idle_a_while_after_a_quiet_stop_unless_a_key_was_pressed(laptop, is_key_pressed):
    laptop.install("gemini")
    timer = laptop.home / ".tailbell/lib/tailbell/host/workers/idle_timer.py"
    timer.write_text(timer.read_text().replace("IDLE_SECONDS = 60.0", "IDLE_SECONDS = 3.0"))
    listener, (controller, terminal) = laptop.listen(), os.openpty()
    setsid = programs.debian("setsid", "util-linux")
    agent = laptop.start(setsid, "--ctty", "sleep", "600", stdin=terminal)
    until(lambda: psutil.Process(agent.pid).name() == "sleep")
    for event in ("BeforeAgent", "AfterAgent"):
        payload = json.dumps({"hook_event_name": event, "session_id": "k7", "cwd": "/proj/heron"})
        hook = (
            "import sys; sys.path.insert(0, '.tailbell/lib'); from tailbell.host import hook; hook.main(*sys.argv[1:])"
        )
        laptop.execute(
            sys.executable, "-IS", "-c", hook, "gemini", str(agent.pid), input=payload, env={"TERM": "xterm"}
        )
    assert len(laptop.running("hook.main")) == 2  # the watcher too

    def has_timer_ended():
        if is_key_pressed:
            os.utime(os.ttyname(terminal), (time.time() + 60, time.time()))  # as the kernel does, in steps of 8 s
        return len(laptop.running("hook.main")) == 1

    until(has_timer_ended)
    laptop.run("ring", "last")
    listener.shown(kind="info")
    assert listener.kinds == (["info"] if is_key_pressed else ["idle", "info"])
    os.close(controller)
    os.close(terminal)


def test_a_scripts_short_session_id_is_not_taken_for_a_runs_parent(installed, listener):
    started = {"event": "started", "session": "1", "pid": installed.start("sleep", "600").pid}
    installed.run("hook", "generic", input=json.dumps(started))
    run = installed.start("sleep", "600", env={"SHLVL": "1"})
    installed.session(CLAUDE_PID=str(run.pid), **HEADLESS).prompt().fail()
    assert settled(installed, listener) == [("heron", "error")]


def test_an_agent_that_is_killed_after_its_watcher_has_left_does_not_stay_working(installed):
    installed.configure(min_seconds=0)
    session = installed.session().with_process().prompt()
    marker, watcher = watcher_of(session)
    watcher.terminate()
    until(lambda: not marker.exists())
    session.agent.kill()
    session.agent.wait()
    assert states(installed) == {"heron": "failed"}
