"""When a notice goes to a phone or chat: kinds, presence, mute, delay, and the end of a batch job."""

import contextlib
import json
import os
import sys
import time

import psutil
import pytest

from tests.rigs.channels.couriers import Link, all_done, ours, tell, titles, waiting
from tests.rigs.channels.ntfy import ClaudeBesideNtfy, Ntfy, Phone
from tests.rigs.channels.services import HANG
from tests.rigs.cluster import sshd
from tests.rigs.machine import HEADLESS
from tests.rigs.waiting import until

JOB = {"SLURM_JOB_ID": "19"}
ALL_DAY = "00:00-00:00"


def has_looked(machine):
    """Returns a function that waits until a courier has asked the listeners' reports, which touches their folder."""
    folder = machine.home / ".tailbell/desks"

    def wait():
        for _ in range(3):  # its first look is for the minimum duration
            os.utime(folder, (0, 0))
            until(lambda: folder.stat().st_mtime)

    return wait


def test_only_what_would_ring_and_is_of_a_phones_kind_is_sent(installed, slack):
    installed.configure(**slack.settings)
    installed.session("short").prompt().stop().send("Notification", notification_type="idle_prompt")
    installed.session("unattended", **HEADLESS).ask()
    installed.session("muted", TAILBELL_MUTE="1").fail()
    installed.session("choosy", TAILBELL_PHONE_KINDS="done").fail()
    installed.session("heron", TAILBELL_KINDS="done").fail()
    all_done(installed)
    assert titles(slack) == ["heron: failed"]


def test_prompts_open_together_are_one_message(installed, slack):
    installed.configure(**slack.settings)
    session = installed.session().ask("one").ask("two")
    slack.received()
    session.answer("one").answer("two")
    all_done(installed)
    assert titles(slack) == ["heron: needs your permission"]


def test_a_turn_that_ended_behind_a_subagents_prompt_is_sent_after_the_answer(installed, slack):
    installed.configure(min_seconds=0, **slack.settings)
    call = {"tool_name": "Bash", "tool_input": {}, "agent_id": "a1"}
    session = installed.session().prompt().send("PermissionRequest", **call).stop()
    slack.received("permission")
    time.sleep(1.5)  # past the wait for a follow-up turn
    session.send("PostToolUse", **call)
    assert slack.received("done")


def test_a_dead_agent_is_reported_once_though_its_session_goes_on_in_another_process(installed, slack):
    installed.configure(**slack.settings)
    session = installed.session().with_process().ask("one")
    first = session.agent
    session.with_process().ask("two")
    first.kill()

    def ends():
        return sum(path.read_text().count('"ended"') for path in installed.home.glob(".tailbell/journal/v1/*"))

    until(ends)
    tell(installed, env={"TAILBELL_PHONE_DELAY": "1"})
    slack.received("sentinel")
    assert ends() <= 2  # the courier's word, and perhaps the watcher's


def test_a_delay_sends_only_what_is_still_unanswered(installed, slack):
    installed.configure(**slack.settings)
    installed.session("answered", TAILBELL_PHONE_DELAY="10m").ask().answer()
    all_done(installed)
    began = time.monotonic()
    installed.session(TAILBELL_PHONE_DELAY="1").ask()
    slack.received()
    assert slack.requests[0].at - began >= 1
    assert titles(slack) == ["heron: needs your permission"]


@pytest.mark.system
@pytest.mark.parametrize("way_out", ["leaves", "link ends", "follower is killed"])
def test_the_phone_is_quiet_at_the_keyboard_and_then_gets_what_still_stands(installed, slack, way_out):
    installed.configure(**slack.settings)
    link, _elsewhere = Link(installed, present=True), Link(installed, min_seconds=5)
    answered = installed.session("answered").ask()
    has_looked(installed)()
    answered.answer()
    all_done(installed)
    installed.session().ask()
    has_looked(installed)()
    assert slack.requests == []

    if way_out == "leaves":
        link.report(present=False)
    else:
        link.drop(kill=way_out != "link ends")
        for report in (installed.home / ".tailbell/desks").iterdir():
            os.utime(report, (0, time.time() - 31))
    slack.received()
    assert titles(slack) == ["heron: needs your permission"]


def test_a_finish_that_was_seen_at_the_keyboard_leaves_no_courier_behind(laptop, slack):
    laptop.install()
    laptop.configure(max_age=1, **slack.settings)
    Link(laptop, present=True)
    tell(laptop)
    all_done(laptop)
    assert slack.requests == []


def test_a_listeners_mute_holds_what_stands_until_it_ends(installed, slack):
    installed.configure(**slack.settings)
    link = Link(installed, quiet=True)
    installed.session("failed").fail()
    withdrawn = installed.session("withdrawn").fail()
    until(lambda: len(waiting(installed)) == 2)
    withdrawn.prompt()
    until(lambda: len(waiting(installed)) == 1)
    installed.session().ask()
    has_looked(installed)()
    assert slack.requests == []
    link.report(quiet=False)
    until(lambda: sorted(titles(slack)) == ["failed: failed", "heron: needs your permission"])
    assert waiting(installed) == []


def test_this_machines_quiet_hours_hold_too(laptop, slack):
    laptop.configure(quiet_hours=ALL_DAY, **slack.settings)
    tell(laptop)
    until(lambda: waiting(laptop))
    assert slack.requests == []
    laptop.configure(**slack.settings)
    assert slack.received("sentinel")
    all_done(laptop)


def test_one_muted_laptop_silences_nothing_while_another_is_not_muted(laptop, slack):
    laptop.install()
    laptop.configure(**slack.settings)
    Link(laptop, quiet=True, present=True), Link(laptop)
    tell(laptop)
    assert slack.received("sentinel")


def test_the_minimum_duration_falls_back_to_the_listeners(installed, slack):
    installed.configure(**slack.settings)
    Link(installed, min_seconds=0)
    installed.session().prompt().stop()
    assert slack.received().startswith("heron: done")


@pytest.mark.system
def test_a_laptops_quiet_hours_reach_a_host_over_ssh_and_lapse_with_the_link(laptop, host_side, cluster, slack):
    host_side.configure(**slack.settings)
    laptop.configure(quiet_hours=ALL_DAY)
    master = sshd.log_in(laptop)
    laptop.listen("cluster").ready("cluster", timeout=60)
    host_side.session().ask()
    has_looked(host_side)()
    assert slack.requests == []
    master.kill()
    assert slack.received().startswith("heron: needs your permission")


def test_publishing_beside_a_thread_forks_nothing(laptop, slack):
    laptop.configure(**slack.settings)
    program = """if True:
        import os, threading
        from tailbell.core.events import Event
        from tailbell.common import home; from tailbell.host.workers import start
        os.register_at_fork(before=lambda: print("forked"))
        event = Event(type="told", kind="done", session="job", project="heron")
        threading.Thread(target=start.publish, args=(event, home.settings())).start()
    """
    done = laptop.execute(sys.executable, "-c", program)
    assert (done.stdout, done.stderr) == ("", "")
    assert slack.received().startswith("heron: done")


@pytest.mark.system
@pytest.mark.parametrize(("script", "title"), [("plain", "heron: done"), ("error", "heron: failed")])
def test_the_real_claude_code_does_not_end_a_job_before_its_push(installed, new_machine, script, title):
    server = Ntfy(new_machine("server"))
    server.serve(installed, channels="ntfy", ntfy_topic="job", min_seconds=0)
    claude = ClaudeBesideNtfy(installed, server)
    claude.env |= JOB
    claude.run("-p", f"RUN:{script}")  # the only way to the server closes with it
    end_the_job(installed)
    assert [push["title"][: len(title)] for push in Phone(server, "job").pushes] == [title]


def end_the_job(machine):
    for process in ours(machine):
        with contextlib.suppress(psutil.Error):
            process.kill()


@pytest.mark.parametrize("last_hooks", ["stop, end", "error, end", "the plugin's stop", "generic", "message"])
def test_a_batch_jobs_last_hook_waits_for_the_push(installed, slack, last_hooks):
    installed.configure(min_seconds=0, phone_delay="10m", **slack.settings)  # which the job would not outlast
    session = installed.session(**HEADLESS, **JOB).prompt()
    if last_hooks == "message":
        slack.script = [(503, "")]
        tell(installed, env=JOB)
    elif last_hooks == "generic":
        installed.run("hook", "generic", input=json.dumps({"event": "done"}), env=JOB)
    elif last_hooks == "the plugin's stop":
        session.env["CLAUDE_PLUGIN_ROOT"] = "/plugin"
        session.stop()
    else:
        slack.script = [(503, "")]
        (session.stop() if last_hooks == "stop, end" else session.fail()).send("SessionEnd", reason="other")
    end_the_job(installed)
    assert len(slack.messages) == 1


@pytest.mark.parametrize("env", [{}, JOB | {"SLURM_PTY_PORT": "1"}])
def test_outside_a_batch_job_no_hook_waits(laptop, slack, env):
    slack.script = [HANG]
    laptop.configure(http_timeout=600, **slack.settings)
    tell(laptop, env=env)
    until(lambda: slack.requests)
    assert not list(laptop.home.glob(".tailbell/waiting/sending*"))


@pytest.mark.system
def test_a_batch_jobs_wait_has_a_deadline(installed, slack):
    slack.script = [HANG]
    installed.configure(http_timeout=600, **slack.settings)
    installed.session(**HEADLESS, CLAUDE_PLUGIN_ROOT="/plugin", **JOB).fail()
    assert until(lambda: slack.requests)
    assert slack.messages == []
