"""Log in to HOST once, second factor included, and hold a link of tailbell's own.

For when your own ssh or editor shares no connection. The link stays in the background until the
network drops it. The listener never logs in by itself, unless you give --auto.

examples:
  tailbell connect cluster
  tailbell connect --auto devbox
"""

import argparse
import time

from ...common import home
from ...core.errors import TailbellError
from ..backoff import Backoff
from ..listener import lock
from ..listener.control import client
from ..remote import hosts
from ..remote.link import FOLLOWER_SOURCE, Link
from ..remote.python import RemotePython
from ..remote.route import NoSessionError
from ..remote.ssh import routes
from ..transport import DOWN, Desk
from .listen import listen


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", metavar="HOST", help="as you name it to ssh")
    parser.add_argument(
        "--auto",
        action="store_true",
        help="for a host that takes a key alone: log in again after a drop, until a login is refused",
    )
    parser.add_argument(
        "--foreground",
        action="store_true",
        help="hold the link, and show its banners, until you end this command; on Windows it always does",
    )


def run(arguments: argparse.Namespace) -> int:
    alias, settings = arguments.host, home.settings()
    hosts.check_aliases([alias])
    if hosts.details(alias).via:
        hosts.remember(alias, revised=time.time())
        print(f"{alias} needs no login. A running listener tries its command again now.")
        return 0
    if arguments.foreground or not routes.CAN_SHARE:
        return _hold_in_foreground(alias, arguments.auto)
    if not _works(routes.Master.at(str(routes.own_socket(alias)))):
        routes.stop_master(alias)
        routes.start_master(settings, alias, in_background=arguments.auto or not routes.can_prompt())
    hosts.remember(alias, auto=arguments.auto, refused="", revised=time.time())
    print(f"Connected to {alias}. To end the link, run: tailbell uninstall --forget {alias}")
    if not lock.is_listening():
        print("No listener runs on this machine yet. Start one with: tailbell install")
    return 0


def _works(master: routes.Master | None) -> bool:
    """Tries the master with a real session, since one whose network has gone still answers a check."""
    if master is None:
        return False
    try:
        with RemotePython(master, source=""):
            return True
    except NoSessionError as error:
        return error.cause == "full"


def _hold_in_foreground(alias: str, again: bool) -> int:
    """Logs in and listens in this one process, since there is no master that another could share."""
    if any(link.name == alias and link.state != DOWN for link in client.state().links):
        raise TailbellError(f"{alias} is followed already")
    endings: list[TailbellError] = []

    def transport(desk: Desk) -> None:
        backoff = Backoff()
        while not desk.stopping.is_set():
            with routes.login(desk.settings, alias, in_background=again) as login:
                link = Link(desk, alias, RemotePython(login, FOLLOWER_SOURCE), over_ssh=True)
                endings.append(ending := link.follow())
            if not again or (isinstance(ending, NoSessionError) and ending.cause == "refused"):
                desk.stopping.set()
            desk.stopping.wait(backoff.next(after_success=link.was_linked))

    with lock.held(alias):
        listen({"ssh": transport}, [], as_json=False, only_link=alias)
    raise TailbellError(f"{alias}: {endings[-1]}")
