"""The process that has Slurm asked while there is no link, and the turns that it takes with followers."""

import os
import sys
import time

import psutil
import pytest

from tests.rigs.channels.couriers import Link
from tests.rigs.channels.services import Slack
from tests.rigs.cluster import sshd
from tests.rigs.cluster.scripted_slurm import LOOK, ScriptedSlurm
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
RUNNING, TIMED_OUT = "7|7|RUNNING|00:00:05|0:0|train", "7|7|TIMEOUT|00:01:00|0:0|train"
BATCH_JOB = {"SLURM_JOB_ID": "3", "ENVIRONMENT": "BATCH"}
LOOK_IN_TURN = (*LOOK[:-1], LOOK[-1].replace("look()", "look_in_turn()"))


@pytest.fixture
def chat():
    service = Slack()
    yield service
    service.close()


@pytest.fixture
def slurm(laptop, chat):
    laptop.configure(**chat.settings)
    return ScriptedSlurm(laptop)


def watches(machine):
    found = machine.running("job_watch.watch")
    return [each for each in found if not _is_starting_a_look(each, found)]


def _is_starting_a_look(process, watches):
    """Between its fork and its exec, a child has its parent's command line."""
    try:
        return process.parent() in watches
    except psutil.Error:
        return True


def leases(machine, name):
    return list(machine.home.glob(f".tailbell/journal/leases-v1/{name}@*"))


def age(lease, seconds):
    os.utime(lease, (time.time() - seconds,) * 2)


def kill(process):
    process.kill()
    until(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)


def test_an_end_is_pushed_with_no_link_and_nothing_stays_behind(host_side, chat):
    host_side.configure(**chat.settings)
    slurm = ScriptedSlurm(host_side)
    slurm.says("sacct", TIMED_OUT, "8|8|COMPLETED|00:01:00|0:0|quiet")
    slurm.env["TAILBELL_MUTE"] = "1"
    slurm.submit("8", name="quiet")
    del slurm.env["TAILBELL_MUTE"]
    slurm.submit("7")
    assert len(watches(host_side)) == 1
    chat.received("train timed out")
    until(lambda: not host_side.processes(), 40)
    assert (len(chat.messages), len(slurm.calls("sacct")), host_side.faults()) == (1, 1, [])


def test_a_command_from_the_laptop_starts_a_watch_that_outlives_it(laptop, host_side, cluster, chat):
    slurm = ScriptedSlurm(host_side)
    slurm.says("sacct", TIMED_OUT)
    slurm.submit()
    host_side.configure(**chat.settings)
    sshd.log_in(laptop)
    laptop.run("phone", "cluster", status=1)  # its ntfy server is not there
    chat.received("train timed out")


def test_commands_that_race_start_one_watch(laptop, slurm):
    slurm.says("sacct", *(f"{each}|{each}|RUNNING|00:00:05|0:0|train" for each in range(1, 5)))
    commands = [laptop.start(laptop.tailbell, "watch", str(each), env=slurm.env) for each in range(1, 5)]
    assert [each.wait(50) for each in commands] == [0] * 4
    assert len(watches(laptop)) == 1


@pytest.mark.parametrize("variable", [{"TAILBELL_JOB_WATCH": "0"}, {"TAILBELL_CHANNELS": "none"}, BATCH_JOB], ids=str)
def test_no_watch_where_it_is_not_wanted(laptop, slurm, variable):
    slurm.env |= variable
    slurm.submit()
    assert not watches(laptop)


def test_an_allocations_watch_holds_no_stream_open_and_keeps_no_login_nodes_from_starting(laptop, slurm):
    slurm.env["SLURM_JOB_ID"] = "3"
    slurm.says("sacct", RUNNING)
    slurm.submit()
    slurm.submit("8")
    (watch,) = watches(laptop)
    assert {os.readlink(f"/proc/{watch.pid}/fd/{stream}") for stream in range(3)} == {os.devnull}
    laptop.run("status")
    assert (len(watches(laptop)), len(leases(laptop, "watch"))) == (2, 1)
    kill(watch)
    slurm.submit("9")
    assert len(watches(laptop)) == 1


def test_a_link_keeps_to_a_ban_that_only_the_users_shell_has(laptop, slurm):
    slurm.env["TAILBELL_JOB_WATCH"] = "0"
    slurm.says("sacct", RUNNING)
    slurm.submit()
    link = Link(laptop)
    until(lambda: slurm.calls("sacct") and not watches(laptop))
    link.drop()


def test_a_killed_watch_is_made_up_for_by_the_next_command_or_link(laptop, slurm, chat):
    slurm.says("sacct", RUNNING)
    slurm.submit()
    kill(*watches(laptop))
    laptop.run("status")
    kill(*watches(laptop))
    link = Link(laptop)
    until(lambda: watches(laptop) and slurm.calls("sacct"))
    link.drop()
    assert len(watches(laptop)) == 1


def test_a_watch_on_another_node_is_believed_while_its_heart_beats(laptop, slurm):
    slurm.submit()
    kill(*watches(laptop))
    (lease,) = leases(laptop, "watch")
    lease.write_text(lease.read_text().replace('"machine":"', '"machine":"other'))
    laptop.run("status")
    assert not watches(laptop)
    age(lease, 130)
    laptop.run("status")
    assert len(watches(laptop)) == 1


@pytest.mark.parametrize("reason", ["turned off", "uninstalled", "no job", "replaced"])
def test_a_watch_ends_when_it_has_no_more_reason(laptop, slurm, chat, reason):
    slurm.says("sacct", RUNNING)
    slurm.submit()
    (watch,), (lease,) = watches(laptop), leases(laptop, "watch")
    if reason == "turned off":
        laptop.configure(job_watch=0, **chat.settings)
    elif reason == "uninstalled":
        laptop.run("uninstall")
    elif reason == "no job":
        next(laptop.home.glob(".tailbell/journal/jobs-v1/7@*")).unlink()
    else:
        lease.rename(lease.with_suffix(".2"))
    until(lambda: watch not in watches(laptop), 30)
    assert not watches(laptop)
    assert (laptop.home / ".tailbell/journal").exists() == (reason != "uninstalled")


def test_a_node_of_another_cluster_leaves_the_watch_to_ours(laptop, slurm):
    slurm.env |= BATCH_JOB  # so that the submission starts none
    slurm.submit()
    slurm.says("scontrol", "ClusterName             = osprey")
    laptop.run("status")
    until(lambda: len(slurm.calls("scontrol")) == 2 and not watches(laptop))
    assert not leases(laptop, "watch")


_A_DAY_PER_SLEEP = """
import pathlib, shutil, sys, types
from tailbell.host import lease
from tailbell.host.jobs import FOLDER, job_watch
days = []
def sleep(_):
    days.append(1)
    if len(days) == int(sys.argv[1]):
        shutil.copy(FOLDER + "/7@kestrel.json", FOLDER + "/8@kestrel.json")
job_watch.time = types.SimpleNamespace(monotonic=lambda: len(days) * 86400, sleep=sleep)
job_watch.watch("kestrel", lease.Lease("watch@kestrel", 1).take())
print(len(days))
"""


@pytest.mark.parametrize(("submitted_on_day", "ends_on_day"), [(0, 7), (2, 9)])
def test_a_watch_ends_seven_days_after_the_last_submission(laptop, slurm, submitted_on_day, ends_on_day):
    slurm.env |= BATCH_JOB  # so that the submission starts none
    slurm.says("sacct", RUNNING)
    slurm.submit()
    assert laptop.execute(sys.executable, "-c", _A_DAY_PER_SLEEP, str(submitted_on_day)).stdout == f"{ends_on_day}\n"
    assert (watches(laptop), leases(laptop, "watch"), laptop.faults()) == ([], [], [])


def test_all_who_ask_share_one_call_a_minute(laptop, slurm):
    laptop.configure()
    slurm.says("sacct", RUNNING)
    slurm.submit()
    for calls, seconds_ago in ((1, 10), (1, 59), (2, 0)):
        assert [each.wait(50) for each in [laptop.start(*LOOK_IN_TURN) for _ in range(3)]] == [0] * 3
        assert len(slurm.calls("sacct")) == calls
        age(*leases(laptop, "turn"), seconds_ago)


def test_a_node_that_gets_no_answer_gives_its_turn_back(laptop, slurm):
    laptop.configure()
    slurm.submit()
    slurm.does("sacct", "echo 'Connection refused' >&2; exit 1")
    laptop.execute(*LOOK_IN_TURN)
    slurm.says("sacct", TIMED_OUT)
    laptop.execute(*LOOK_IN_TURN)
    assert slurm.ends() == [("error", "job_timeout")]
