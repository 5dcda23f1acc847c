"""TAILBELL_RELAY, over a real sshd and to a real ntfy server."""

import json

import pytest

from tailbell.core.delivery import Candidate
from tailbell.core.errors import PassingError
from tailbell.core.events import Receipt
from tailbell.core.notices import Notice, Snapshot
from tailbell.core.outlet import Banner
from tailbell.desk.listener import relay
from tailbell.desk.transport import Feed
from tests.rigs.channels.couriers import tell
from tests.rigs.channels.ntfy import Ntfy, Phone
from tests.rigs.cluster.sshd import log_in
from tests.rigs.waiting import until

TOPIC = "relayed"
FEED = Feed("cluster", "home", Snapshot({}, {}, 0.0), has_receipts=True)
UNREACHABLE = {"TAILBELL_CHANNELS": "ntfy", "TAILBELL_NTFY_TOPIC": TOPIC}  # the rig's own server refuses connections


@pytest.fixture
def server(laptop, host_side, cluster, new_machine):
    server = Ntfy(new_machine("server"))
    server.serve(laptop, channels="ntfy", ntfy_topic=TOPIC, relay=1)
    log_in(laptop)
    return server


def titles(server):
    return [push["title"] for push in Phone(server, TOPIC).pushes]


def fates(laptop):
    entries = json.loads(laptop.run("history", "--json").stdout)
    return {each["project"]: [(fate["by"], fate["outcome"]) for fate in each["channels"]] for each in entries}


@pytest.mark.system
def test_each_notice_is_one_push_whether_or_not_its_host_can_send(laptop, host_side, server):
    reachable = UNREACHABLE | {"TAILBELL_NTFY_SERVER": server.url}
    listener = laptop.listen("cluster")
    listener.ready("cluster", timeout=60)
    none = host_side.session("none", TAILBELL_PREVIEW="1").ask("make CANARY")
    host_side.session("offline", **UNREACHABLE).ask()
    host_side.session("online", **reachable).ask()
    tell(laptop, project="here")
    by_relay, by_host = [("relay", "rang")], [("host", "rang")]
    expected = {"none": by_relay, "offline": by_relay, "online": by_host, "here": by_host}
    until(lambda: fates(laptop) == expected, 30, lambda: fates(laptop))
    assert "CANARY" in listener.shown(project="none")["body"]
    assert host_side.faults() == []

    listener.stop()  # as if it slept
    none.answer("make CANARY")
    host_side.session("meanwhile", **reachable).ask()
    host_side.session("later", **UNREACHABLE).ask()
    until(lambda: len(titles(server)) == 5, what=lambda: (titles(server), host_side.faults()))
    laptop.listen("cluster").ready("cluster", timeout=60)
    until(lambda: fates(laptop) == expected | {"meanwhile": by_host, "later": by_relay}, 40, lambda: fates(laptop))
    assert sorted(title.partition(":")[0] for title in titles(server)) == sorted([*expected, "meanwhile", "later"])
    assert [event["event"] for event in server.events(TOPIC)].count("message_clear") == 1
    assert "CANARY" not in str(server.events(TOPIC))


@pytest.mark.system
def test_it_follows_the_config_and_sends_no_old_news(laptop, host_side, server):
    server.serve(laptop, channels="ntfy", ntfy_topic=TOPIC)
    listener = laptop.listen("cluster")
    listener.ready("cluster", timeout=60)
    tell(host_side, project="old")
    host_side.session("waits").ask()
    listener.shown(project="waits")
    server.serve(laptop, channels="ntfy", ntfy_topic=TOPIC, relay=1)
    until(lambda: titles(server))
    tell(host_side, project="new")
    until(lambda: titles(server) == ["waits: needs your permission", "new: sentinel"], 20, lambda: titles(server))


def test_it_takes_over_from_a_courier_that_was_killed_while_it_tried(monkeypatch):
    candidate = Candidate(Notice(receipts=[Receipt(channel="ntfy", outcome="sending")]), 0.0)
    host_first = relay._HostFirst("ntfy")
    assert host_first.objection(candidate, FEED).outcome == "held"
    monkeypatch.setattr(relay, "HOST_SENDS_WITHIN_SECONDS", -1.0)
    assert host_first.objection(candidate, FEED) is None


def test_other_notices_wait_behind_a_prompt_that_met_a_rate_limit():
    def refuse():
        raise PassingError("too many", pause=60)

    channel, prompt, finish = relay._Channel("telegram", refuse), Notice(kind="permission"), Notice(kind="done")
    for refused, is_held in ((finish, False), (prompt, True)):
        with pytest.raises(PassingError):
            channel.show(Banner(refused, "", ""))
        assert bool(channel.objection(Candidate(finish, 0.0))) == is_held
        assert channel.objection(Candidate(prompt, 0.0)) is None
