"""Jobs on a real Slurm with cgroup tracking ring a laptop over a real sshd, from a host side on Python 3.6.

The follower's environment has neither Slurm's PATH nor SLURM_CONF.
"""

import itertools
import json
import shlex
import sys
import time

import pytest

from tests.rigs import programs
from tests.rigs.agents.claude import Claude
from tests.rigs.cluster import sshd
from tests.rigs.cluster.slurm import Slurm
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

A_MINUTE_OR_SO = 100


class Cluster:
    def __init__(self, slurm, laptop, host, scratch):
        self.slurm, self.laptop, self.host = slurm, slurm.admit(laptop), slurm.admit(host)
        sshd.Sshd(scratch / "sshd", host).introduce(laptop)
        sshd.log_in(laptop)

    def listen(self):
        listener = self.laptop.listen("cluster")
        listener.ready("cluster", timeout=60)
        return listener

    def run(self, *arguments, **options):
        return self.host.run(*arguments, env=self.slurm.env, **options)

    def submit(self, name, script, *options):
        printed = self.run("sbatch", "--parsable", "-J", name, *options, "--wrap", script).stdout
        return printed.strip().partition(";")[0]

    def reaches(self, job_id, *states):
        until(lambda: self.slurm.states(job_id) == set(states), 200, lambda: self.slurm.states(job_id))

    def open_jobs(self):
        return list(self.host.home.glob(".tailbell/journal/jobs-v1/*.json"))

    def ends(self):
        """The events of jobs' ends, by name. Unlike banners, they are never folded into a summary."""
        lines = [
            line for path in self.host.home.glob(".tailbell/journal/v1/*") for line in path.read_text().split("\n")
        ]
        told = [event for event in map(json.loads, filter(None, lines)) if event["type"] == "told"]
        assert len({event["session"] for event in told}) == len(told)
        return {event["text"]: (event["kind"], event.get("reason", "")) for event in told}


@pytest.fixture
def cluster(request, scratch, laptop, host_side):
    with Slurm(scratch / "slurm", accounting=getattr(request, "param", True)) as slurm:
        yield Cluster(slurm, laptop, host_side, scratch)


def test_every_end_is_told_once_at_the_next_link(cluster):
    slurm, submit = cluster.slurm, cluster.submit
    timeout = submit("timeout", "trap 'exit 0' TERM; sleep 600 & wait", "--time=1")
    submit("fine", "true")
    submit("far", "true", "-M", slurm.name)
    submit("failed", "exit 3")
    submit("killed", "kill -9 $$")
    submit("hungry", "python3 -c \"b'x' * 900_000_000\"", "--mem=50")
    submit("good array", "true", "--array=1-3")
    assert cluster.run("sbatch", "-Q", "-J", "quiet", "--wrap", "true").stdout == ""
    running, pending = submit("running", "sleep 600"), submit("pending", "true", "--hold")
    mixed = submit("mixed", "case $SLURM_ARRAY_TASK_ID in 1) ;; 2) exit 1 ;; *) sleep 600 ;; esac", "--array=1-9%1")
    requeued = submit("requeued", "sleep 600")
    plain = slurm.ask("sbatch", "--parsable", "-J", "watched", "-o", "/dev/null", "--wrap", "sleep 600")
    for _ in range(2):
        assert "will ring" in cluster.run("watch", plain).stdout
    assert "knows no job 4711" in cluster.run("watch", "4711", status=1).stderr
    some_known = cluster.run("watch", "4711", plain, "2147483647", f"{plain}_2147483647", "4712+2147483647", status=1)
    assert (some_known.stdout, some_known.stderr.count("knows no job")) == (f"Job {plain} will ring when it ends.\n", 4)
    assert "Invalid partition" in cluster.run("sbatch", "-p", "absent", "--wrap", "true", status=1).stderr

    for job_id in (running, requeued, f"{mixed}_3"):
        cluster.reaches(job_id, "RUNNING")
    slurm.ask("scancel", f"{mixed}_7")  # alone and while it waits, which leaves no record
    slurm.ask("scancel", running, pending, mixed, plain)
    slurm.ask("scontrol", "requeuehold", requeued)
    cluster.reaches(timeout, "TIMEOUT")

    cluster.listen()
    until(lambda: len(cluster.open_jobs()) == 1, A_MINUTE_OR_SO, cluster.ends)
    assert cluster.ends() == {
        "timeout": ("error", "job_timeout"),
        "fine": ("done", ""),
        "far": ("done", ""),
        "quiet": ("done", ""),
        "failed": ("error", "exit=3"),
        "killed": ("error", "signal=9"),
        "hungry": ("error", "job_out_of_memory"),
        "good array": ("done", "job_completed=3"),
        "running": ("error", "job_cancelled"),
        "pending": ("error", "job_cancelled"),
        "watched": ("error", "job_cancelled"),
        "mixed": ("error", "job_cancelled=7,job_completed=1,job_failed=1"),
    }
    assert cluster.host.faults() == []


def test_a_linked_laptop_hears_of_a_job_and_of_what_it_runs(cluster):
    listener = cluster.listen()
    tailbell = cluster.host.tailbell
    job_id = cluster.submit("雨燕", f"{tailbell} ring halfway; {tailbell} run -- sh -c 'exit 3'")
    show = listener.shown(agent="slurm", timeout=A_MINUTE_OR_SO)
    assert show["title"] == "home: 雨燕 failed"
    assert show["body"].startswith(f"Slurm {job_id} on localhost · exit status 3")
    assert [each["title"] for each in listener.shows] == ["home: halfway", "home: sh failed", show["title"]]


@pytest.mark.parametrize("cluster", [False], indirect=True)
def test_without_accounting_the_queue_tells_until_it_forgets(cluster):
    forgotten = cluster.submit("forgotten", "true")
    cluster.reaches(forgotten)
    cluster.reaches(cluster.submit("recent", "exit 1"), "FAILED")
    listener = cluster.listen()
    listener.shown(title="home: recent failed")
    listener.shown(title="home: forgotten ended; Slurm has forgotten how")
    assert cluster.host.faults() == []


_CHAT = """
import json, os, sys, time
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from tests.rigs.channels.services import Slack
chat = Slack()
while True:
    Path("chat.new").write_text(json.dumps({"settings": chat.settings, "got": chat.messages}))
    os.replace("chat.new", "chat")
    time.sleep(0.1)
"""


def start_chat(host, *enter):
    """Starts a stand-in for Slack on the cluster. Returns a function that gives its settings, and what it got."""
    host.start(*enter, sys.executable, "-c", _CHAT, programs.ROOT)
    until((host.home / "chat").exists, 60)
    return lambda: json.loads((host.home / "chat").read_text())


def test_ends_are_pushed_while_the_laptop_is_shut(cluster):
    host, chat = cluster.host, start_chat(cluster.host)
    host.configure(**chat()["settings"])
    # Each of sacct's calls is noted, with its time.
    host.script("sacct", '#!/bin/sh\n/bin/date +%s >>"$HOME/calls"\nexec /usr/bin/sacct "$@"\n')
    cluster.slurm.env["PATH"] = f"{host.bin}:{cluster.slurm.env['PATH']}"

    def pushed():
        return [message.partition("\n")[0].partition(" in ")[0] for message in chat()["got"]]

    def watches():
        return host.running("job_watch.watch")

    pending = cluster.submit("pending", "true", "--hold")
    last = cluster.submit("last", "sleep 600")
    cluster.submit("typo", "exit 3")
    (first_watch,) = watches()
    until(lambda: pushed() == ["home: typo failed"], A_MINUTE_OR_SO, pushed)

    first_watch.kill()  # as a site does at a logout
    until(lambda: not watches())
    cluster.slurm.ask("scancel", pending)
    listener = cluster.listen()  # the next link makes up for it, from an environment that knows no Slurm
    until(watches)
    until(lambda: "home: pending was cancelled" in pushed(), A_MINUTE_OR_SO, pushed)
    listener.shown(title="home: pending was cancelled")
    listener.stop()
    until(lambda: not host.running("follower"), 60)

    cluster.slurm.ask("scancel", last)
    until(lambda: len(pushed()) == 3 and not watches(), A_MINUTE_OR_SO, pushed)
    assert pushed() == ["home: typo failed", "home: pending was cancelled", "home: last was cancelled"]
    calls = list(map(int, (host.home / "calls").read_text().split()))
    assert min(later - earlier for earlier, later in itertools.pairwise(calls)) >= 55, calls
    assert len(cluster.ends()) == 3
    assert host.faults() == []


def test_claude_as_a_jobs_last_line_rings_and_pushes(cluster):
    host, claude = cluster.host, Claude(cluster.host)
    chat = start_chat(host, *claude.model.enter)  # outside the job, in the network namespace that the agent joins
    host.configure(min_seconds=0, **chat()["settings"])
    listener = cluster.listen()
    last_line = shlex.join(map(str, claude.command("-p", "RUN:plain")))
    script = host.write("job.sh", f"#!/bin/sh\n#SBATCH --mem=2G\n{last_line}\n")
    env = {"SLURM_CONF": cluster.slurm.env["SLURM_CONF"]} | claude.env
    job_id = host.execute("/usr/bin/sbatch", "--parsable", script, env=env, cwd=claude.project).stdout.strip()
    cluster.reaches(job_id, "COMPLETED")
    ended = time.time()
    until(lambda: (host.home / "chat").stat().st_mtime > ended + 0.2)

    assert listener.shown(agent="claude")["kind"] == "done"
    (message,) = chat()["got"]
    assert message.startswith("heron: done in ")


@pytest.mark.parametrize("cluster", [False], indirect=True)
def test_an_interactive_allocations_watch_does_not_hold_it_open_and_a_batch_job_starts_none(cluster):
    host = cluster.host
    host.configure(channels="slack", slack_webhook="http://127.0.0.1:9/")
    submit = f"{host.tailbell} sbatch --hold --wrap true"

    def leases():
        return [each.name.partition("@")[0] for each in host.home.glob(".tailbell/journal/leases-v1/watch*")]

    batch = host.execute("sbatch", "--parsable", "--wrap", submit, env=cluster.slurm.env).stdout.strip()
    cluster.reaches(batch, "COMPLETED")
    assert (len(cluster.open_jobs()), leases()) == (1, [])
    for way in (("salloc",), ("srun", "--pty")):
        done = host.execute(*way, "sh", "-c", f"echo $SLURM_JOB_ID >allocation; {submit}", env=cluster.slurm.env)
        assert done.returncode == 0, done.stderr
        allocation = (host.home / "allocation").read_text().strip()
        cluster.reaches(allocation, "COMPLETED")
        assert f"watch-in-{allocation}" in leases()
    cluster.run("status")
    assert "watch" in leases()
