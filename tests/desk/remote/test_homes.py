"""Links that lead to one home, and links that only seem to."""

import shutil

import pytest

from tests.rigs.cluster.links import doctor, followers, link_says, rings
from tests.rigs.cluster.sshd import Sshd, log_in
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


def clone_of(host, scratch, laptop, new_machine):
    """A machine whose home has the same files, and whose key even has the same inode."""
    clone = new_machine("clone")
    shutil.copytree(host.home, clone.home, dirs_exist_ok=True)
    (clone.home / ".tailbell/key").unlink()
    (clone.home / ".tailbell/key").hardlink_to(host.home / ".tailbell/key")
    Sshd(scratch / "second", clone).introduce(laptop, "clone")
    return clone


def test_a_machine_that_was_cloned_while_it_was_linked_rings_too(scratch, laptop, host_side, cluster, new_machine):
    log_in(laptop)
    listener = laptop.listen("cluster", "clone")
    listener.ready("cluster")
    clone = clone_of(host_side, scratch, laptop, new_machine)
    first = host_side.session("first").ask()
    master = log_in(laptop, "clone")
    second = clone.session("second").ask()
    shows = [listener.shown(project="first"), listener.shown(project="second")]
    assert doctor(laptop, "clone")["link"] == ("ok", "the listener follows it")

    # Each keeps its own prompts, whichever links first the next time.
    listener.stop()
    master.terminate()
    until(lambda: not followers(clone))
    listener = laptop.listen("cluster", "clone")
    listener.ready("cluster")
    link_says(laptop, "down", name="clone")
    log_in(laptop, "clone")
    listener.ready("clone")
    for session, show in zip((first, second), shows, strict=True):
        assert not listener.matching(action="withdraw", id=show["id"])
        session.answer()
        listener.withdrawn(show)
    assert listener.shows == []


def test_with_the_first_link_down_a_clone_is_a_new_home_and_another_node_is_not(
    scratch, laptop, host_side, cluster, new_machine
):
    laptop.configure(min_seconds=0)
    host_side.session("before").ask().answer()  # makes the key
    clone = clone_of(host_side, scratch, laptop, new_machine)
    Sshd(scratch / "third", host_side).introduce(laptop, "login2")
    master, listener = log_in(laptop), laptop.listen("cluster")
    listener.ready("cluster")
    session = host_side.session("waits").ask()
    show = listener.shown(project="waits")
    listener.stop()
    master.terminate()

    host_side.session("finished").prompt().stop()
    listener = laptop.listen("cluster", "clone", "login2")
    log_in(laptop, "clone")
    listener.ready("clone")
    rings(listener, clone)
    link_says(laptop, "down no connection")
    log_in(laptop, "login2")
    listener.shown(project="finished", kind="done")
    link_says(laptop, "shared the same home as login2")
    assert not listener.matching(action="withdraw", id=show["id"])
    session.answer()
    listener.withdrawn(show)
