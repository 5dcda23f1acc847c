"""A home that the listener sees through cached attributes, and one that is full.

bindfs stands in for NFS here, with caches that outlast each test. tests/slow/test_nfs.py has the real thing.
"""

import contextlib
import os
import shutil
import subprocess

import pytest

from tests.rigs import programs
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@contextlib.contextmanager
def mounted(folder, *command):
    if os.geteuid() or subprocess.run([*command, folder], env={"PATH": programs.SYSTEM_PATH}, check=False).returncode:
        programs.missing("the right to mount file systems")
    try:
        yield
    finally:
        subprocess.run([programs.debian("umount", "mount"), "--lazy", folder], check=True)


@pytest.fixture
def node(new_machine, laptop):
    """Another node with the laptop's home. The laptop is not told of what it writes."""
    node = new_machine("node")
    caches = "attr_timeout=300,entry_timeout=300,negative_timeout=300"
    with mounted(laptop.home, programs.debian("bindfs"), "-o", caches, node.home):
        laptop.env["XDG_STATE_HOME"] = str(laptop.root / "state")
        yield node
        laptop.close()


def rings(machine, listener, message):
    machine.run("ring", message)
    listener.shown(title=f"home: {message}")


def titles(listener):
    return [show["title"].removeprefix("home: ") for show in listener.shows]


def segment_of(machine):
    return max((machine.home / ".tailbell/journal/v1").iterdir())


def test_new_segments_and_appends_show_though_stat_is_stale(laptop, node):
    listener = laptop.listen()
    messages = [f"message {number}" for number in range(5)]
    for message in messages:
        rings(node, listener, message)
    assert titles(listener) == messages

    listener.stop()
    cached = segment_of(laptop)
    size = cached.stat().st_size
    node.run("ring", "unseen")
    assert cached.stat().st_size == size  # or this stand-in would prove nothing


def test_damage_and_deletion_cost_no_other_event(laptop, node):
    listener = laptop.listen()
    rings(node, listener, "first")
    with segment_of(node).open("ab") as file:
        file.write(b'\n{"id":"torn","ty' + b"\0" * 9000 + b"x" * 200_000)
    rings(node, listener, "after damage")
    os.truncate(segment_of(node), 20)
    rings(node, listener, "after a cut")
    segment_of(node).unlink()
    rings(node, listener, "after an unlink")
    folder = node.home / ".tailbell"
    until(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())  # the listener is at work in it
    rings(node, listener, "after a deletion")
    assert titles(listener) == ["first", "after damage", "after a cut", "after an unlink", "after a deletion"]


def test_a_full_disk_costs_only_the_events_that_do_not_fit(laptop):
    folder = laptop.home / ".tailbell"
    folder.mkdir()
    with mounted(folder, programs.debian("mount"), "-t", "tmpfs", "-o", "size=8m", "tmpfs"):
        laptop.install()
        listener = laptop.listen()
        rings(laptop, listener, "before")
        with segment_of(laptop).open("ab") as file:
            file.write(b"\n" * (-file.tell() % 4096 - 40))  # the next event is torn at the page's end
        with pytest.raises(OSError, match="No space"):
            (folder / "ballast").write_bytes(b"x" * (8 << 20))

        assert "No space left" in laptop.run("ring", "lost", status=1).stderr
        assert laptop.run("run", "--", "sh", "-c", "exit 3", status=3).stderr == ""
        laptop.session().prompt().ask()  # the hook says nothing and exits 0

        (folder / "ballast").unlink()
        rings(laptop, listener, "after")
        assert titles(listener) == ["before", "after"]
        laptop.close()
