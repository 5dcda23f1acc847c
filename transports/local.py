"""This machine's own journal."""

import contextlib
import threading
import time

from watchdog.events import DirModifiedEvent, FileModifiedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from tailbell.common import home
from tailbell.core import wire
from tailbell.desk.homes import Claimant
from tailbell.desk.remote.requests import Requests
from tailbell.desk.transport import LINKED, LOCAL, Desk, Feed, LinkStatus
from tailbell.host import follower
from tailbell.host.journal import writer

_POLL_SECONDS = 0.25  # watchdog does not see other NFS clients, nor a folder made anew


class _Waker(FileSystemEventHandler):
    def __init__(self) -> None:
        self.woken = threading.Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        self.woken.set()


def run(desk: Desk) -> None:
    waker, observer = _Waker(), Observer()
    requests = Requests(waker.woken.set)
    source, _ = desk.homes.claim(Claimant(LOCAL, follower.hello(), requests.make))
    with contextlib.suppress(OSError):  # a read-only home, or no inotify watch left: polling is enough
        home.make_folder(writer.SEGMENTS)
        observer.schedule(waker, home.JOURNAL, recursive=True, event_filter=[FileModifiedEvent, DirModifiedEvent])
        observer.start()
    desk.inbox.put(LinkStatus(LOCAL, LINKED))
    following, woken = follower.Follower(desk.state, wire.hello()), False
    told, told_at = None, 0.0
    try:
        while not desk.stopping.is_set():
            if desk.state != told or time.monotonic() - told_at >= wire.PING_SECONDS:
                told, told_at = desk.state, time.monotonic()
                following.hear(told)
            if snapshot := following.look(woken):
                desk.inbox.put(Feed(LOCAL, source, snapshot, requests.make))
            for request in requests.take_unsent():
                _carry_out(following, request, requests)
            if woken := waker.woken.wait(following.seconds_to_sleep(_POLL_SECONDS)):
                waker.woken.clear()
    finally:
        requests.close()
        desk.homes.release(source, LOCAL)
        following.close()
        observer.stop()


def _carry_out(following: follower.Follower, request: wire.Request, requests: Requests) -> None:
    following.carry_out(request, lambda reply: requests.settle(reply.but(id=request.id)))
