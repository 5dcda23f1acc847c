"""This machine's own journal."""

import os
import sys
import time

from watchdog.events import (
    DirDeletedEvent,
    DirModifiedEvent,
    FileModifiedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from tailbell.common import home
from tailbell.core import wire
from tailbell.desk.homes import Claimant
from tailbell.desk.lookout import Watch
from tailbell.desk.remote.requests import Requests
from tailbell.desk.transport import LINKED, LOCAL, Desk, Feed, LinkStatus
from tailbell.host import follower
from tailbell.host.journal import changes, writer

_POLL_SECONDS = 0.25  # watchdog does not see other NFS clients, nor a folder made anew


class _Changes(FileSystemEventHandler):
    """Has the system report each write to the journal."""

    def __init__(self, watch: Watch) -> None:
        self._watch, self._observer = watch, Observer()
        self._folder: int | None = None  # the inode of the one whose every write is reported
        try:
            home.make_folder(writer.SEGMENTS)
            folder = os.stat(writer.SEGMENTS).st_ino
            kinds: list[type[FileSystemEvent]] = [FileModifiedEvent, DirModifiedEvent, DirDeletedEvent]
            self._observer.schedule(self, home.JOURNAL, recursive=True, event_filter=kinds)
            self._observer.start()
        except OSError:  # a read-only home, or no inotify watch left: polling is enough
            return
        self._folder = folder if _is_on_own_disk() else None

    def on_any_event(self, event: FileSystemEvent) -> None:
        if isinstance(event, DirDeletedEvent):  # a new one may get the same inode
            self._folder = None
        self._watch.wake()

    def misses_nothing(self) -> bool:
        try:
            return self._folder is not None and os.stat(writer.SEGMENTS).st_ino == self._folder
        except OSError:
            return False

    def close(self) -> None:
        self._observer.stop()


def run(desk: Desk) -> None:
    watch = Watch(lambda: (desk.state, os.stat(home.JOURNAL).st_mtime_ns))  # in case that a report is lost
    requests = Requests(watch.wake)
    source, _ = desk.homes.claim(Claimant(LOCAL, follower.hello(), requests.make))
    reports = _Changes(watch)
    desk.inbox.put(LinkStatus(LOCAL, LINKED))
    following, woken = follower.Follower(desk.state, wire.hello()), False
    told, told_at = None, 0.0
    try:
        with desk.lookout.keeping(watch):
            while not desk.stopping.is_set():
                if desk.state != told or time.monotonic() - told_at >= wire.PING_SECONDS:
                    told, told_at = desk.state, time.monotonic()
                    following.hear(told)
                if snapshot := following.look(woken):
                    desk.inbox.put(Feed(LOCAL, source, snapshot, requests.make))
                for request in requests.take_unsent():
                    _carry_out(following, request, requests)
                woken = watch.sleep(following.seconds_to_sleep(_POLL_SECONDS, reports.misses_nothing()))
    finally:
        requests.close()
        desk.homes.release(source, LOCAL)
        following.close()
        reports.close()


def _carry_out(following: follower.Follower, request: wire.Request, requests: Requests) -> None:
    following.carry_out(request, lambda reply: requests.settle(reply.but(id=request.id)))


def _is_on_own_disk() -> bool:
    if sys.platform == "darwin":
        import psutil

        return changes.is_on_own_disk((each.mountpoint, each.fstype) for each in psutil.disk_partitions(all=True))
    # Windows' file servers report other clients' writes too.
    return sys.platform == "win32" or changes.is_on_own_disk(changes.linux_mounts())
