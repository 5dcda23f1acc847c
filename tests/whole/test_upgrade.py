"""From the released 0.1.0 to this version, in the middle of a working day."""

import json
import sys
import threading
import time

import pytest

from tests.rigs import released
from tests.rigs.channels import couriers
from tests.rigs.cluster.links import followers
from tests.rigs.cluster.sshd import log_in
from tests.rigs.machine import TAILBELL, HookedSession
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
QUIETLY = ("--no-service", "--no-trial")


class OldSession(HookedSession):
    """Goes on with the commands that were registered when it began, as an agent that read its settings once."""

    def __init__(self, machine, project):
        super().__init__(machine, project, {})
        self._hooks = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]

    def command(self, event):
        return self._hooks[event][0]["hooks"][0]["command"]


def waiting(machine, project):
    """A session at a prompt, and the prompt's courier."""
    session = OldSession(machine, project).with_process()
    session.set_status("busy", time.time()).prompt()
    before = set(couriers.ours(machine))
    session.set_status("waiting", time.time()).ask()
    (courier,) = set(couriers.ours(machine)) - before
    return session, courier


def rung(*listeners):
    return sorted((show["project"], show["kind"]) for listener in listeners for show in listener.shows)


@pytest.fixture
def old_listener(laptop, host, cluster):
    """0.1.0 is installed on both machines, and its listener follows both."""
    laptop.tailbell = released.tailbell()
    laptop.use_python(sys.executable)
    laptop.install()
    laptop.configure(min_seconds=0)
    log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude", *QUIETLY)
    listener = laptop.listen()
    listener.ready("cluster")
    laptop.tailbell = TAILBELL
    return listener


def test_an_upgrade_loses_and_repeats_nothing(laptop, host, old_listener):
    prompts = {
        f"{each.root.name}-{n}": waiting(each, f"{each.root.name}-{n}")[0] for each in (laptop, host) for n in "12"
    }
    shows = {project: old_listener.shown(project=project) for project in prompts}
    OldSession(host, "finished").prompt().stop()
    old_listener.shown(project="finished")
    in_a_turn, later = OldSession(host, "in a turn").with_process().prompt(), OldSession(host, "later")

    (old_follower,) = followers(host)
    assert "cluster: Copied tailbell" in laptop.run("install", "--agent=claude", *QUIETLY).stdout
    old_listener.until(lambda: followers(host) not in ([], [old_follower]))
    old_listener.ready("cluster", times=2)  # the old listener with the new follower
    later.prompt().ask()
    shows["later"] = old_listener.shown(project="later")
    prompts.pop("host-1").answer()
    old_listener.withdrawn(shows["host-1"])

    old_listener.stop()
    prompts.pop("laptop-1").answer()
    in_a_turn.stop()
    listener = laptop.listen()
    listener.ready("cluster")
    listener.withdrawn(shows["laptop-1"])
    listener.shown(project="in a turn", kind="done")
    assert laptop.run("status", "--line").stdout.startswith("3 waiting")
    for project, session in {**prompts, "later": later}.items():
        assert not listener.matching(action="withdraw", id=shows[project]["id"])
        session.answer()
        listener.withdrawn(shows[project])

    expected = [*((project, "permission") for project in shows), ("finished", "done"), ("in a turn", "done")]
    assert rung(old_listener, listener) == sorted(expected)
    assert "finished" in laptop.run("history").stdout
    assert not (host.home / ".tailbell/lib/tailbell/host/publisher.py").exists()
    assert laptop.faults() == host.faults() == []


def test_an_old_prompt_is_withdrawn_at_its_answer_whatever_becomes_of_its_courier(laptop, host, old_listener):
    cases = [(fate, sign) for fate in ("lives", "killed", "failed") for sign in ("hook", "status")]
    prompts = {case: waiting(host, "-".join(case)) for case in cases}
    shows = {case: old_listener.shown(project="-".join(case)) for case in cases}
    old_listener.stop()
    laptop.run("install", "--agent=claude", *QUIETLY)
    listener = laptop.listen()
    listener.ready("cluster")

    for (fate, sign), (session, courier) in prompts.items():
        if fate != "lives":
            courier.kill()
        if fate == "failed":  # as at an import of a module that is gone, after which it removes its marker
            (marker,) = host.home.glob(f".tailbell/waiting/{session.id}*")
            marker.unlink()
            until(lambda session=session: list(host.home.glob(f".tailbell/waiting/{session.id}*")))
        assert not listener.matching(action="withdraw", id=shows[fate, sign]["id"])
        session.answer() if sign == "hook" else session.set_status("busy", time.time())
        listener.withdrawn(shows[fate, sign])
    assert listener.shows == []


def test_hooks_that_run_while_the_library_is_rewritten_lose_nothing(laptop, host, old_listener):
    template, asked, is_over = OldSession(host, "template"), [], threading.Event()

    def keep_asking():
        while not is_over.is_set():
            template.id = template.env["CLAUDE_CODE_SESSION_ID"] = f"session-{len(asked)}"
            asked.append(template.ask().id)
            for courier in couriers.ours(host):  # they would crowd the machine
                courier.kill()

    agent = threading.Thread(target=keep_asking)
    agent.start()
    try:
        laptop.run("install", "cluster", "--agent=claude", *QUIETLY)
    finally:
        is_over.set()
        agent.join()
    old_listener.until(lambda: sorted(show["session"] for show in old_listener.shows) == sorted(asked))
    assert len(asked) > 2
    assert host.faults() == []


def test_this_listener_follows_a_host_that_is_not_upgraded_yet(laptop, host, old_listener):
    old_listener.stop()
    listener = laptop.listen()
    listener.ready("cluster")
    session = host.session().prompt().ask()
    show = listener.shown(kind="permission")
    session.answer().stop()
    listener.withdrawn(show)
    listener.shown(kind="done")
    assert (host.home / ".tailbell/lib/tailbell/host/publisher.py").exists()
