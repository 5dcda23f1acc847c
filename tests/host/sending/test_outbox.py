"""Bursts, quiet and rate limits on the channels, with real couriers."""

import contextlib
import json
import re
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.rigs.channels.couriers import Link, all_done, ours, tell, titles, waiting
from tests.rigs.channels.ntfy import Ntfy
from tests.rigs.channels.services import Slack
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


def told(slack):
    """How many messages each push stands for."""
    return [int(found[1]) if (found := re.fullmatch(r"(\d+) messages", title)) else 1 for title in titles(slack)]


def end_the_job(machine):
    for process in ours(machine):
        with contextlib.suppress(psutil.Error):
            process.kill()


def test_an_array_of_rings_becomes_summaries_that_lose_none_and_a_prompt_goes_singly(host_side, slack):
    host_side.configure(**slack.settings)
    host_side.run("mute")  # so that they come together on a slow machine too
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: host_side.run("ring", f"task {n}"), range(12)))
    until(lambda: len(waiting(host_side)) == 12 and len(host_side.running("ring")) == 1)  # one stays for all
    host_side.run("unmute")
    slack.received()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: host_side.run("ring", f"task {n}", env={"SLURM_JOB_ID": str(n)}), range(16)))
    until(lambda: sum(told(slack)) == 28)
    assert told(slack)[0] == 12
    assert len(slack.messages) < 12
    host_side.session().ask()
    assert slack.received("needs your permission")
    assert host_side.faults() == []


def test_notices_for_different_destinations_share_no_summary(laptop, slack):
    with contextlib.closing(Slack()) as other:
        laptop.install()
        laptop.configure(max_age=0, **slack.settings)
        laptop.run("mute")
        for project in ("heron", "kite"):
            laptop.run("hook", "generic", input=json.dumps({"event": "error", "cwd": f"/{project}"}))
        tell(laptop, project="secret", env={"TAILBELL_SLACK_WEBHOOK": other.url})
        until(lambda: len(waiting(laptop)) == 3)
        laptop.run("unmute")
        all_done(laptop)
        assert (slack.messages, titles(other)) == (["2 failed\nheron, kite"], ["secret: sentinel"])


@pytest.mark.parametrize("way_out", ["unmuted", "link ends"])
def test_a_job_that_ends_during_a_mute_is_told_of_afterwards(installed, slack, way_out):
    installed.configure(**slack.settings)
    link = Link(installed, quiet=True)
    tell(installed, env={"SLURM_JOB_ID": "19"})
    end_the_job(installed)
    all_done(installed)
    assert slack.requests == []
    link.report(quiet=False) if way_out == "unmuted" else link.drop()
    assert slack.received("sentinel")


def test_a_prompt_outlasts_ntfys_rate_limit(installed, new_machine):
    server = Ntfy(new_machine("server"), visitor_request_limit_burst=3, visitor_request_limit_replenish="4s")
    server.serve(installed, channels="ntfy", ntfy_topic="limited")
    listener = installed.listen()
    with pytest.raises(OSError, match="429"):  # noqa: PT012
        for _ in range(100):
            server.post("neighbour", "uses up the allowance")
    installed.session().ask()
    listener.shown()

    def channels():
        return [entry["channels"] for entry in json.loads(installed.run("history", "--json").stdout)]

    until(lambda: channels() == [[{"name": "ntfy", "by": "host", "outcome": "rang", "reason": ""}]], 40, channels)
    assert "ntfy: rang" in installed.run("history").stdout
    assert installed.faults() == []


def test_history_says_why_a_channel_got_nothing(installed, slack):
    installed.configure(**slack.settings)
    slack.script = [Slack.REFUSAL[0]]
    installed.listen()
    installed.session("refused").fail()
    installed.session("choosy", TAILBELL_PHONE_KINDS="done").fail()
    for line in (r"refused: failed .* slack: failed \(.*archived", r"choosy: .* slack: silent \(not in TAILBELL_PHONE"):
        until(lambda line=line: re.search(line, installed.run("history").stdout))
