"""This machine's own journal."""

import os

from tailbell.common import home
from tailbell.core import wire
from tailbell.desk.folder_changes import FolderChanges
from tailbell.desk.homes import Claimant
from tailbell.desk.lookout import Watch
from tailbell.desk.remote.requests import Requests
from tailbell.desk.transport import LINKED, LOCAL, Desk, Feed, LinkStatus
from tailbell.host import follower
from tailbell.host.journal import writer

_POLL_SECONDS = 0.25


def run(desk: Desk) -> None:
    watch = Watch(lambda: (desk.state, os.stat(home.JOURNAL).st_mtime_ns))  # in case that a report is lost
    requests = Requests(watch.wake)
    source, _ = desk.homes.claim(Claimant(LOCAL, follower.hello(), requests.make))
    reports = FolderChanges(writer.SEGMENTS, watch.wake)
    desk.inbox.put(LinkStatus(LOCAL, LINKED))
    following, woken = follower.Follower(desk.state, wire.hello()), False
    try:
        with desk.lookout.keeping(watch):
            while not desk.stopping.is_set():
                following.hear(desk.state.but(relays=""))  # only other machines' notices are relayed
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
