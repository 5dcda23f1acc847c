"""Trouble on the agent's machine that passes, and must cost no notice."""

import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from tailbell.common import home
from tailbell.core.events import Event
from tailbell.host.agents.fields import call_digest
from tailbell.host.journal import reader, writer
from tailbell.host.recording import markers
from tests.rigs import programs
from tests.rigs.channels.services import Discord
from tests.rigs.cluster.nodes import node
from tests.rigs.waiting import until

USER = {"user": 54372, "group": 54372, "extra_groups": []}


def needs_root():
    if os.geteuid():
        programs.missing("root")


@pytest.fixture
def stalled(installed):
    """A folder whose file server has stopped."""
    needs_root()
    source, mount = installed.root / "source", installed.root / "scratch"
    (source / "heron/.git").mkdir(parents=True)
    mount.mkdir()
    server = subprocess.Popen([programs.debian("bindfs"), "-f", "-o", "attr_timeout=0,entry_timeout=0", source, mount])
    until(lambda: os.path.ismount(mount))
    server.send_signal(signal.SIGSTOP)
    yield mount
    server.kill()
    server.wait()
    subprocess.run(["umount", "-l", mount], check=True)


@pytest.mark.system
def test_a_stalled_project_folder_costs_no_prompt(installed, stalled):
    listener, session = installed.listen(), installed.session(CLAUDE_PROJECT_DIR=f"{stalled}/heron")
    session.cwd = f"{stalled}/heron/src"
    session.ask()
    assert listener.shown(kind="permission")["project"] == "heron"


@pytest.mark.system
def test_a_hook_ends_though_it_is_inside_a_call_to_a_stalled_file_server(installed, stalled):
    config = installed.home / ".tailbell/config"
    config.unlink()
    config.symlink_to(stalled / "config")
    session = installed.session()
    done = installed.execute("sh", "-c", session.command("Stop"), input=json.dumps(session.payload("Stop")), timeout=15)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.system
def test_no_thread_ends_before_a_fork_since_that_can_crash_an_old_pythons_courier(laptop):
    script = """if True:
        import os, sys, time
        sys.path.insert(0, sys.argv[1])
        from tailbell.common.deadlines import unless_stalled
        print(unless_stalled(lambda: "quick", ""), unless_stalled(lambda: time.sleep(0.7), "stalled"))
        time.sleep(0.3)
        print(len(os.listdir("/proc/self/task")), flush=True)
        os.wait() if os.fork() else print(unless_stalled(lambda: "forked", ""))"""
    done = laptop.execute(programs.python36(), "-BIS", "-c", script, programs.ROOT)
    assert done.stdout.split() == ["quick", "stalled", "3", "forked"], done.stderr


@pytest.mark.system
def test_a_home_that_is_away_for_a_moment_ends_no_worker_and_clears_no_push(installed):
    discord = Discord()
    installed.configure(min_seconds=0, **discord.settings)
    session = installed.session().with_process().prompt().ask()
    discord.received()
    workers, folder = set(installed.running("host.hook")), installed.home / ".tailbell"
    away = folder.rename(installed.home / "away")
    time.sleep(1.5)  # the outage itself
    away.rename(folder)
    assert set(installed.running("host.hook")) == workers
    assert [request.method for request in discord.requests] == ["POST"]
    session.agent.kill()
    until(lambda: sorted(request.method for request in discord.requests) == ["DELETE", "POST", "POST"])
    discord.close()


def test_a_prompt_whose_marker_cannot_be_written_rings_and_doctor_hears_of_it(installed):
    shutil.rmtree(installed.home / ".tailbell/waiting", ignore_errors=True)
    installed.write(".tailbell/waiting", "")
    installed.session().ask()
    assert installed.run("status", "--line").stdout.startswith("1 waiting")
    assert "Not a directory" in installed.faults()[0]


def test_a_failed_read_replaces_neither_the_key_nor_the_settings(monkeypatch):
    def stale(path, mode, **options):
        if mode == "rb":
            raise OSError(errno.ESTALE, "Stale file handle")
        return open(path, mode, **options)

    monkeypatch.setattr(home, "_last_read", {})
    home.write(home.CONFIG, b"TAILBELL_MIN_SECONDS=7")
    before, _ = call_digest("make"), home.settings()
    home._last_read.pop(home.KEY, None)  # as in the next hook
    with monkeypatch.context() as patch:
        patch.setattr(home, "open", stale, raising=False)
        assert (call_digest("make"), home.settings().min_seconds) == ("", 7)
    os.unlink(home.CONFIG)
    assert (call_digest("make"), home.settings().min_seconds) == (before, 60)


@pytest.fixture
def users_home(laptop, scratch):
    """A home that belongs to a user other than root, and a way for that user's agent to ask."""
    needs_root()
    laptop.use_python(programs.debian("python3"))
    laptop.install()
    scratch.chmod(0o755)
    subprocess.run(["chown", "-R", "54372:54372", laptop.home], check=True)

    def ask():
        session = laptop.session()
        hook = laptop.start("sh", "-c", session.command("PermissionRequest"), stdin=subprocess.PIPE, **USER)
        hook.communicate(json.dumps(session.payload("PermissionRequest", tool_name="Bash")).encode(), timeout=20)

    return ask


@pytest.mark.system
def test_what_root_writes_belongs_to_the_homes_owner(laptop, users_home):
    laptop.session().with_process().ask()
    made = [path for path in laptop.home.glob(".tailbell/**/*") if "__pycache__" not in path.parts]
    assert {path.stat().st_uid for path in made} == {54372}


@pytest.mark.system
@pytest.mark.parametrize("left", ["key", "waiting/old", "journal/v1/old"])
def test_what_root_has_left_costs_no_prompt(laptop, users_home, left):
    laptop.write(f".tailbell/{left}", "x" * 32).chmod(0o600)
    users_home()
    assert laptop.run("status", "--line").stdout.startswith("1 waiting")
    assert laptop.faults() == []


@pytest.fixture
def journal():
    shutil.rmtree(home.JOURNAL, ignore_errors=True)
    yield
    shutil.rmtree(home.JOURNAL, ignore_errors=True)


def test_a_writers_events_stay_in_order_whatever_its_clock_and_name_do(journal, monkeypatch):
    now = time.time()
    steps = [
        (0, 10, "laptop"),
        (-5, 20, "laptop"),
        (-5, 30, "dhcp-17"),
        (0, 40, "laptop"),
        (-9, 4000, "a"),
        (3, 9000, "a"),
    ]
    machine = writer.names.identity.machine()
    for number, (hours, uptime, host) in enumerate(steps):
        writer.append(
            Event(type="started", id=str(number), time=now + 3600 * hours, uptime=uptime, host=host, machine=machine)
        )
    assert [event.id for event in reader.Reader().poll()] == list("012345")


def test_two_machines_with_one_name_share_no_segment(journal, monkeypatch):
    for boot in ("first", "second"):
        monkeypatch.setattr(writer.names.identity, "_BOOT", boot)
        writer.append(Event(type="started", id=boot, time=time.time(), host="localhost"))
    assert len(os.listdir(writer.SEGMENTS)) == 2


def test_a_segments_own_order_holds_when_it_is_merged_with_another(journal):
    """A reader that follows it sees that order, and the banner's id goes by it."""
    for name, type_, uptime in [("a", "blocked", 11.0), ("b", "blocked", 10.0), ("receipt", "delivered", 12.0)]:
        writer.append(Event(type=type_, id=name, time=time.time() // 3600 * 3600, uptime=uptime, host="login4"))
    assert [event.id for event in reader.Reader().poll()] == ["a", "b", "receipt"]


@pytest.mark.system
def test_an_agents_folder_that_cannot_be_listed_costs_no_finish(laptop, users_home):
    (laptop.home / ".claude/teams").mkdir(mode=0o700)
    agent = laptop.start("sleep", "600", **USER)
    session = laptop.session(CLAUDE_PID=str(agent.pid))
    hook = laptop.start("sh", "-c", session.command("Stop"), stdin=subprocess.PIPE, env=session.env, **USER)
    hook.communicate(json.dumps(session.payload("Stop")).encode(), timeout=20)
    assert laptop.faults() == []
    assert laptop.run("status", "--line").stdout.startswith("1 done")


@pytest.mark.system
@pytest.mark.parametrize("has_watcher", [True, False])
def test_a_finish_at_the_process_limit_is_pushed_by_its_watcher_or_the_next_hook(laptop, users_home, has_watcher):
    def send(session, event, **options):
        command = ("sh", "-c", session.command(event))
        hook = laptop.start(*command, stdin=subprocess.PIPE, env=session.env, **USER, **options)
        hook.communicate(json.dumps(session.payload(event)).encode(), timeout=20)

    discord, session = Discord(), laptop.session()
    laptop.configure(min_seconds=0, **discord.settings)
    session.agent = laptop.start("sleep", "600", **USER)
    session.env["CLAUDE_PID"] = str(session.agent.pid)
    at_the_limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))}
    send(session.set_status("busy", time.time()), "UserPromptSubmit", **({} if has_watcher else at_the_limit))
    send(session, "Stop", **at_the_limit)
    session.set_status("idle", time.time())
    assert len(list(laptop.home.glob(".tailbell/watching/*"))) == has_watcher
    if not has_watcher:
        send(laptop.session("other"), "UserPromptSubmit")
    until(lambda: discord.requests)
    until(lambda: not list(laptop.home.glob(".tailbell/postponed/*")))
    assert (len(discord.requests), laptop.faults()) == (1, [])
    discord.close()


@pytest.mark.system
def test_a_command_that_ends_while_the_home_is_away_still_rings(installed):
    mv = shutil.which("mv", path=programs.SYSTEM_PATH)
    script = f"{mv} .tailbell away; (sleep 0.5; {mv} away .tailbell) & exit 3"
    assert installed.run("run", "--", "sh", "-c", script, status=3).stderr == ""
    assert installed.run("status", "--line").stdout.startswith("1 failed")


def test_a_restarted_containers_agent_has_markers_of_its_own():
    before = Event(session="k7", machine="boot-f0", pid=3, born=100, id="1")
    after = before.but(born=900)
    for event in (before, after):
        markers.put(markers.watcher(event))
        markers.put(markers.prompt(event))
    markers.end_session(before)
    assert (markers.watched_agents(after), os.path.exists(markers.prompt(after))) == ([("k7", 3)], True)
    markers.end_session(after)


@pytest.mark.system
def test_after_a_gap_a_notices_age_is_right_though_its_nodes_clock_is_off(installed, faked_clock):
    installed.listen().stop()  # a first start shows no error
    installed.use_python(programs.debian("python3"), faked_clock)
    for name, offset in [("behind", "-900"), ("ahead", "+900")]:
        node(installed, name).session(name, FAKETIME=offset, FAKE_UTIME="1").fail()  # files keep the true time
    sessions = json.loads(installed.run("status", "--json").stdout)["sessions"]
    assert [abs(each["since"] - time.time()) < 120 for each in sessions] == [True, True]
    assert installed.listen().shown(project="behind")["kind"] == "error"
