"""`tailbell sbatch` and `tailbell watch`, against stand-ins that answer in the words of Slurm 22.05.

tests/slow/test_slurm.py has the real one.
"""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tailbell.core import events
from tailbell.core.events import Event
from tailbell.core.notices import Notice
from tailbell.core.settings import Settings
from tailbell.core.wording import Wording
from tailbell.host.jobs import poller
from tests.rigs.channels.services import Slack
from tests.rigs.cluster.scripted_slurm import LOOK, NO_ACCOUNTING, ScriptedSlurm
from tests.rigs.waiting import until


@pytest.fixture
def slurm(laptop):
    return ScriptedSlurm(laptop)


def test_one_call_rings_every_end_even_after_the_journal_has_forgotten_the_jobs(laptop, slurm):
    for job_id in ("8", "9", "11"):
        slurm.submit(job_id)
    slurm.submit("7", name="a|b 雨燕")
    slurm.submit("10", "_[1-9:2]", "sweep")
    shutil.rmtree(laptop.home / ".tailbell/journal/v1")
    slurm.says(
        "sacct",
        "7|7|COMPLETED|1-02:03:04|0:0|a|b ??",
        "8|8|FAILED|00:00:05|3:0|train",
        "9|9|TIMEOUT|02:00:10|0:0|train",
        "10_1|12|COMPLETED|00:00:01|0:0|sweep",
        "10_[3-7:2%2]|10|CANCELLED by 1001|00:00:00|0:0|sweep",
        "11|11|RUNNING|00:00:01|0:0|train",
    )
    listener = laptop.listen()
    listener.until(lambda: len(listener.shows) == 4)
    host = listener.shows[0]["host"]
    assert {(show["kind"], show["title"], show["body"]) for show in listener.shows} == {
        ("done", "home: a|b 雨燕 done in 1 d 2 h", f"Slurm 7 on {host}"),
        ("error", "home: train failed", f"Slurm 8 on {host} · exit status 3 · 5 s"),
        ("error", "home: train timed out", f"Slurm 9 on {host} · 2 h 0 min"),
        ("error", "home: sweep failed", f"Slurm 10 on {host} · 4 cancelled, 1 completed"),
    }
    assert len(slurm.calls("sacct")) == 1
    assert laptop.faults() == []


def test_several_followers_tell_an_end_once(laptop, slurm):
    slurm.submit()
    slurm.does("sacct", 'until [ -e "$HOME/go" ]; do sleep 0.05; done; echo "7|7|COMPLETED|00:00:01|0:0|train"')
    followers = [laptop.start(*LOOK) for _ in range(3)]
    until(lambda: len(slurm.calls("sacct")) == 3)
    laptop.write("go", "")
    assert [each.wait(30) for each in followers] == [0, 0, 0]
    assert slurm.look() == [("done", "")]
    assert len(slurm.calls("sacct")) == 3  # with no open job, Slurm is left alone


def test_an_end_is_pushed_by_a_follower_on_another_node(laptop, slurm, request):
    chat = Slack()
    request.addfinalizer(chat.close)
    laptop.configure(job_watch=0, **chat.settings)
    slurm.submit()
    slurm.says("sacct", "7|7|TIMEOUT|00:01:00|0:0|train")
    elsewhere = "from tailbell.common import bare_os; bare_os.hostname = lambda: 'login2'; " + LOOK[-1]
    laptop.execute(*LOOK[:-1], elsewhere)
    assert chat.received("train timed out")


def test_a_slurm_that_hangs_holds_up_no_other_ring(laptop, slurm):
    slurm.submit()
    slurm.does("sacct", "sleep 600")
    listener = laptop.listen()
    until(lambda: slurm.calls("sacct"))
    laptop.run("ring", "meanwhile")
    listener.shown(title="home: meanwhile")


def test_a_requeued_job_rings_only_at_its_last_end(slurm):
    slurm.submit()
    slurm.says("sacct", "7|7|NODE_FAIL|00:00:05|0:0|train")
    slurm.says("squeue", "7|7|PENDING|0:00||train")
    assert slurm.look() == []
    slurm.says("sacct", "7|7|OUT_OF_MEMORY|00:00:05|0:125|train")
    slurm.says("squeue")
    assert slurm.look() == [("error", "job_out_of_memory")]


def test_an_outage_of_the_database_is_noted_once_and_waited_out(laptop, slurm):
    slurm.submit()
    slurm.does("sacct", "echo 'Connection refused' >&2; exit 1")
    assert slurm.look() == slurm.look() == []
    assert laptop.faults() == ["sacct failed: Connection refused"]
    slurm.says("sacct", "7|7|COMPLETED|00:00:05|0:0|train")
    assert slurm.look() == [("done", "")]


def test_without_accounting_an_array_is_counted_across_looks(slurm):
    slurm.does("sacct", NO_ACCOUNTING)
    slurm.submit("7", "_[1-3]")
    slurm.says("squeue", "7_1|8|FAILED|0:01||train", "7_[2-3]|7|PENDING|0:00||train")
    assert slurm.look() == []
    slurm.says("squeue", "7_3|7|COMPLETED|0:01||train")
    assert slurm.look() == [("error", "job_failed=1,job_completed=1,job_unknown=1")]


def test_a_follower_on_another_cluster_does_not_take_its_jobs_for_ours(slurm):
    slurm.does("sacct", NO_ACCOUNTING)
    slurm.submit()
    slurm.says("scontrol", "ClusterName             = osprey")
    slurm.says("squeue", "7|7|FAILED|0:01||someone else's")
    assert slurm.look() == []


@pytest.mark.parametrize("printed", ["Submitted batch job 7 on cluster osprey", "7;osprey"])
def test_a_job_for_another_cluster_is_asked_about_there(slurm, printed):
    slurm.says("sbatch", printed)
    slurm.run("sbatch", "-M", "osprey", "train.sh")
    slurm.says("sacct", "7|7|COMPLETED|00:00:05|0:0|train")
    assert slurm.look() == [("done", "")]
    assert all(call.endswith("-M osprey") for call in slurm.calls("sacct") + slurm.calls("squeue"))


@pytest.mark.parametrize(
    ("given", "passed", "printed"),
    [
        ("-J x -Q train.sh -Q", "-J x train.sh -Q", ""),
        ("--hold --quiet --wrap x", "--hold --wrap x", ""),
        ("-WQ train.sh", "-W train.sh", ""),
        ("--comment -Q --hold train.sh --quiet", "--comment -Q --hold train.sh --quiet", "7\n"),
    ],
)
def test_a_quiet_submission_stays_quiet_and_is_followed(slurm, given, passed, printed):
    slurm.says("sbatch", "7")
    assert slurm.run("sbatch", *given.split()).stdout == printed
    assert slurm.calls("sbatch") == [passed]
    slurm.says("sacct", "7|7|COMPLETED|00:00:05|0:0|train")
    assert slurm.look() == [("done", "")]


def test_sbatch_keeps_its_streams_and_status_whatever_befalls_tailbell(laptop, slurm):
    slurm.does("sbatch", "cat; echo refused >&2; exit 9")
    done = slurm.run("sbatch", input="#!/bin/sh\n", status=9)
    assert (done.stdout, done.stderr) == ("#!/bin/sh\n", "refused\n")
    laptop.write(".tailbell", "in the way")
    slurm.says("sbatch", "7")
    done = slurm.run("sbatch", "--parsable", "train.sh")
    assert done.stdout == "7\n"
    assert "job 7 is submitted, but may not ring" in done.stderr
    assert "sbatch: command not found" in laptop.run("sbatch", "train.sh", status=127).stderr


def test_a_job_is_followed_while_sbatch_waits_for_it(laptop, slurm):
    slurm.does("sbatch", "echo 7; exec sleep 600")
    process = laptop.start(laptop.tailbell, "sbatch", "--wait", env=slurm.env, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"7\n"
    until(lambda: list(laptop.home.glob(".tailbell/journal/jobs-v1/*.json")))
    process.terminate()
    assert process.wait(40) == -15
    process.stdout.close()


def test_watch_follows_a_job_once_and_names_what_it_cannot(slurm):
    slurm.submit()
    slurm.says("sacct", "7|7|RUNNING|00:00:05|0:0|train", "8_2|9|FAILED|00:00:05|0:11|sweep")
    done = slurm.run("watch", "7", "99", "8_2", status=1)
    assert done.stdout == "Job 7 will ring when it ends.\nJob 8_2 has ended, and rings now.\n"
    assert done.stderr == "tailbell: Slurm knows no job 99\n"
    slurm.says("sacct", "7|7|COMPLETED|00:00:05|0:0|train")
    assert slurm.look() == [("error", "signal=11"), ("done", "")]
    for wrong in ("7,8", "2147483648", "7_2147483648"):
        assert "not a job id" in slurm.run("watch", "7", wrong, status=2).stderr
    assert "neither sacct nor squeue" in slurm.machine.run("watch", "7", status=1).stderr


def test_a_job_that_is_watched_before_the_database_has_its_name_rings_by_that_name(laptop, slurm):
    slurm.says("sacct", "7|7|PENDING|00:00:00|0:0|allocation")
    slurm.run("watch", "7")
    slurm.says("sacct", "7|7|TIMEOUT|00:00:05|0:0|train")
    laptop.listen().shown(title="home: train timed out")


def test_watch_asks_slurm_once_for_all_its_jobs_and_rings_each_once(slurm):
    job_ids = [str(number) for number in range(1, 201)]
    slurm.says("sacct", *(f"{each}|{each}|RUNNING|00:00:05|0:0|train" for each in job_ids))
    assert len(slurm.run("watch", *job_ids, "7").stdout.splitlines()) == 200
    assert [len(slurm.calls(name)) for name in ("scontrol", "sacct", "squeue")] == [1, 1, 0]
    slurm.run("watch", *job_ids)
    slurm.says("sacct", *(f"{each}|{each}|COMPLETED|00:00:05|0:0|train" for each in job_ids))
    assert slurm.look() == [("done", "")] * 200


def test_slurm_is_asked_soon_after_a_submission_and_then_once_a_minute(monkeypatch):
    now, asked, open_jobs = 0, [], []
    monkeypatch.setattr(poller, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(poller, "file_names", lambda: open_jobs)
    monkeypatch.setattr(poller, "_ask", lambda: asked.append(now))
    watch = poller.JobPoller()
    for now in range(200):
        if now >= 20:
            open_jobs.append("job.json")
            watch.feed(Event(type=events.SUBMITTED))
        watch.ask_if_due()
    assert asked == [30, 90, 150]


def test_an_arrays_counts_in_chinese():
    notice = Notice(kind="error", agent="slurm", text="sweep", reason="job_completed=48,job_out_of_memory=2")
    banner = Wording(Settings("", {}), "zh").banner(notice)
    assert banner.title == "sweep 出错了"
    assert banner.body.endswith("48 个已完成, 2 个内存不足")


def test_a_federated_job_that_starts_on_another_cluster_rings_at_its_end_there(slurm):
    """By Slurm's federation guide: the origin's squeue says REVOKED, and sacct shows only the cluster that ran it."""
    job = str((1 << 26) + 7)
    slurm.submit(job)
    slurm.says("squeue", f"{job}|{job}|REVOKED|0:00||train")
    assert slurm.look() == []  # the database lags
    for state, ends in (("RUNNING", []), ("COMPLETED", [("done", "")])):
        slurm.does("sacct", f'case "$*" in *--allclusters*) echo "{job}|{job}|{state}|00:00:05|0:0|train" ;; esac')
        assert slurm.look() == ends
