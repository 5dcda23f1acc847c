"""A listener and a follower with nothing to do sleep, and still hear of all that concerns them."""

import json
import os
import queue
import re
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from tailbell.common import home
from tailbell.desk.folder_changes import FolderChanges
from tailbell.desk.lookout import Lookout, Watch
from tailbell.host.journal import changes
from tests.rigs import programs
from tests.rigs.cluster import links
from tests.rigs.cluster.sshd import log_in
from tests.rigs.waiting import until

_AWAIT_A_CHANGE = """
import select, sys
sys.path.insert(0, sys.argv[1])
from tailbell.host.journal.changes import Changes
changes = Changes()
while sys.stdin.readline():
    changes.renew()
    print("watching", flush=True)
    print(bool(select.select(changes.descriptors, [], [], 30)[0]), flush=True)
    changes.take()
"""


def test_a_watch_is_woken_by_a_change_and_by_nothing_else():
    lookout, value = Lookout(), ["first"]
    with lookout.keeping(Watch(lambda: value[0])) as watch:
        watch.sleep(0)
        lookout.look()
        assert not watch.sleep(0)
        value[0] = "second"
        lookout.look()
        assert [watch.sleep(0), watch.sleep(0)] == [True, False]


def test_every_watch_is_woken_after_the_machine_has_slept(monkeypatch):
    lookout, an_hour_on = Lookout(), time.time() + 3600
    with lookout.keeping(Watch(lambda: None)) as watch:
        monkeypatch.setattr(time, "time", lambda: an_hour_on)
        lookout.look()
        assert watch.sleep(0)


def test_each_way_to_save_a_file_is_reported_until_its_folder_is_made_anew(monkeypatch):
    monkeypatch.setattr(changes, "is_on_own_disk", lambda _: True)
    folder, reports = Path(home.ROOT, "watched"), queue.SimpleQueue()
    file = folder / "config"
    for save in (lambda: file.write_text("a"), lambda: home.replace(str(file), b"b"), file.unlink):
        with closing(FolderChanges(str(folder), lambda reports=reports: reports.put("changed"))):
            save()
            assert reports.get(timeout=20)
        reports = queue.SimpleQueue()
    with closing(FolderChanges(str(folder), lambda: None)) as watched:
        assert watched.misses_nothing()
        folder.rmdir()
        folder.mkdir()
        until(lambda: not watched.misses_nothing())


@pytest.mark.parametrize(
    ("kind", "is_own"), [("ext4", True), ("apfs", True), ("nfs4", False), ("lustre", False), ("fuse.sshfs", False)]
)
def test_only_a_known_local_file_system_goes_unpolled(kind, is_own):
    root = os.path.realpath(home.ROOT)
    mounts = [("/", "xfs"), (root, "autofs"), (root, kind), (root + "/jour", "tmpfs")]
    assert changes.is_on_own_disk(mounts) == is_own


@pytest.mark.system
def test_a_hook_wakes_every_follower_on_its_node_also_in_a_journal_made_anew(installed):
    command = programs.python36(), "-B", "-c", _AWAIT_A_CHANGE, programs.ROOT
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    followers = [installed.start(*command, **pipes) for _ in range(2)]
    for _ in range(2):
        shutil.rmtree(installed.home / ".tailbell/journal", ignore_errors=True)
        (installed.home / ".tailbell/journal").mkdir()
        for follower in followers:
            follower.stdin.write("\n")
            assert follower.stdout.readline() == "watching\n"
        installed.session().prompt()
        assert [follower.stdout.readline() for follower in followers] == ["True\n"] * 2
    assert [follower.communicate()[0] for follower in followers] == [""] * 2


def _sleeps(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/status")
    return sum(int(re.search(r"(?m)^voluntary_ctxt_switches:\s+(\d+)", each.read_text())[1]) for each in threads)


def _rests(pid):
    before = _sleeps(pid)
    time.sleep(2)
    return _sleeps(pid) - before <= 3


@pytest.mark.system
def test_both_ends_of_a_link_come_to_rest_and_still_hear_of_a_mute_and_a_prompt(laptop, host, cluster):
    log_in(laptop)
    laptop.run("install", "cluster", "--agent=claude", "--no-trial")
    listener = laptop.listen()
    listener.ready("cluster")
    until(lambda: _rests(listener.process.pid), 30)
    until(lambda: _rests(links.followers(host)[0].pid), 30)

    def is_quiet():
        return [json.loads(each.read_text())["quiet"] for each in host.home.glob(".tailbell/desks/*.json")] == [True]

    laptop.run("mute")
    until(is_quiet)
    laptop.run("unmute")
    links.rings(listener, host)
