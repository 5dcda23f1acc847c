"""Pushes that take more than one try, with real couriers and followers."""

import json
import os
import signal

import psutil
import pytest

from tests.rigs.channels.couriers import Link, all_done, claims, ours, tell, titles, waiting
from tests.rigs.channels.services import HANG
from tests.rigs.waiting import until

BUSY_FOR_LONG = (429, "", ("Retry-After", 100))


def outcomes(machine):
    """Those of all receipts so far."""
    lines = [line for path in machine.home.glob(".tailbell/journal/v1/*") for line in path.read_text().splitlines(True)]
    events = [json.loads(line) for line in lines if line.endswith("}\n")]
    return [receipt["outcome"] for event in events for receipt in event.get("receipts", [])]


def holder(claim):
    return psutil.Process(int(claim.name.split("~")[1]))


def is_all_sent(machine):
    return not (waiting(machine) or claims(machine, "unsent") or claims(machine, "written"))


@pytest.fixture
def machine(installed, slack):
    installed.configure(**slack.settings)
    return installed


def test_a_keeper_takes_a_summary_over_from_a_courier_that_is_killed_while_it_retries(machine, slack):
    machine.configure(max_age=0, **slack.settings)  # what is old goes as a summary
    machine.run("mute")
    slack.script = [BUSY_FOR_LONG]
    for project in ("heron", "kite"):
        machine.run("hook", "generic", input=json.dumps({"event": "error", "cwd": f"/{project}"}))
    until(lambda: len(waiting(machine)) == 2)
    machine.run("unmute")
    until(lambda: "sending" in outcomes(machine))
    for process in ours(machine):
        process.kill()
    all_done(machine)
    Link(machine)
    until(lambda: is_all_sent(machine))
    assert titles(slack) == ["2 failed"]
    assert outcomes(machine)[-2:] == ["summarised"] * 2


def test_a_courier_that_has_let_its_claim_lapse_sends_no_second_push(machine, slack):
    slack.script = [(429, "", ("Retry-After", 3))]
    tell(machine)
    until(lambda: "sending" in outcomes(machine))
    (claim,) = claims(machine, "unsent")
    slow = holder(claim)
    slow.send_signal(signal.SIGSTOP)
    os.rename(claim, claim.with_name("0~1~0~another-node.unsent"))
    Link(machine)
    slack.received()
    slow.send_signal(signal.SIGCONT)
    all_done(machine)
    assert (titles(slack), machine.faults()) == (["heron: sentinel"], [])


def test_what_may_have_arrived_is_not_sent_again_for_a_killed_courier(machine, slack):
    slack.script = [HANG]
    tell(machine, env={"TAILBELL_HTTP_TIMEOUT": "600"})
    until(lambda: slack.requests)
    holder(*claims(machine, "written")).kill()
    all_done(machine)
    Link(machine)
    until(lambda: is_all_sent(machine))
    assert (len(slack.requests), outcomes(machine)) == (1, ["unconfirmed"])


def test_a_relay_that_has_fallen_asleep_is_handed_nothing(machine, slack):
    machine.write(".tailbell/desks/asleep.v1.json", '{"relays": "slack"}')
    slack.script = [(503, "")]
    machine.session().ask()
    assert slack.received("needs your permission")


def test_a_relay_on_the_agents_own_machine_is_handed_nothing(machine, slack):
    machine.listen(env={"TAILBELL_RELAY": "1"})
    slack.script = [(503, "")]
    machine.session().ask()
    assert slack.received("needs your permission")


def test_a_relay_that_is_heard_from_after_the_failure_takes_over(machine, slack):
    link = Link(machine, relays="slack")
    slack.script = [BUSY_FOR_LONG]
    machine.session().ask()
    until(lambda: "sending" in outcomes(machine))
    link.report(relays="slack")
    until(lambda: outcomes(machine) == ["sending", "failed"])
    assert (len(slack.requests), machine.faults()) == (1, [])


def test_a_message_does_not_overtake_a_prompt_that_waits_for_a_rate_limit(machine, slack):
    slack.script = [(429, "", ("Retry-After", 1))] * 3
    machine.session().ask()
    until(lambda: "sending" in outcomes(machine))
    tell(machine)
    slack.received("sentinel")
    assert titles(slack) == ["heron: needs your permission", "heron: sentinel"]
    assert len(slack.requests) == 5


@pytest.mark.parametrize("obstacle", ["mute", "failure"])
def test_a_later_message_of_the_session_takes_no_push_from_an_earlier_one(machine, slack, obstacle):
    if obstacle == "mute":
        machine.run("mute")
    else:
        slack.script = [(429, "", ("Retry-After", 2))]
    for step in range(3):
        payload = {"event": "info", "session": "k7", "message": f"step {step}", "cwd": "/heron"}
        machine.run("hook", "generic", input=json.dumps(payload))
    machine.run("unmute")
    all_done(machine)
    assert sorted(titles(slack)) == [f"heron: step {step}" for step in range(3)]
