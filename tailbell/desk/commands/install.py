"""Set up this machine, or a host.

With no HOST: registers hooks with the agents found here, starts the listener at login, upgrades
the hosts that are linked, and rings once. With HOST: copies the host side there, registers its
agents, remembers it, and rings from there. HOST needs only sh and Python 3.6.

examples:
  tailbell install
  tailbell install cluster
  tailbell install box --via 'docker exec -i box'
  tailbell install --agent claude --dry-run
"""

import argparse
import contextlib
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...common import home, mute
from ...common.files import Changes
from ...core.errors import TailbellError
from ...core.events import INFO
from ...core.notices import Notice
from ...core.settings import Settings
from ...host.commands import install as host_install
from ...host.setup import installer, library
from .. import trial
from ..listener import lock
from ..listener.control import client
from ..login import service
from ..remote import deploy, hosts, reach, via
from ..remote.hosts import Host
from ..remote.route import NoSessionError, Route
from ..remote.ssh import routes, sharing
from ..screen import checkup

_ANSWERING = "To allow or deny from a banner or the inbox, run: tailbell register --answer"
_NO_LISTENER = "No listener runs on this machine yet. Start one with: tailbell install"


def configure(parser: argparse.ArgumentParser) -> None:
    host_install.configure(parser)
    parser.add_argument(
        "--via",
        metavar="COMMAND",
        help="reach HOST with this command in place of ssh; sh -c SCRIPT is appended to it",
    )


def run(arguments: argparse.Namespace) -> int:
    hosts.check_aliases(arguments.hosts)
    if arguments.via is not None and len(arguments.hosts) != 1:
        raise TailbellError("--via needs one name for the host, as in: tailbell install box --via 'docker exec -i box'")
    settings = home.settings()
    if not arguments.hosts:
        return 0 if _install_here(arguments, settings) else 1
    results = [_install_on(name, arguments, settings) for name in arguments.hosts]
    return 0 if all(results) else 1


def _install_here(arguments: argparse.Namespace, settings: Settings) -> bool:
    changes = Changes(arguments.dry_run)
    results = [installer.install(changes, arguments.agent, with_launcher=False)]
    starts_listener = not arguments.no_service and service.install(changes)
    remembered = hosts.remembered()
    if hosts.damage() and not arguments.dry_run:
        hosts.restore()
        print("The list of hosts was damaged, and has been restored from its copy.")
    results += [_upgrade(name, host, arguments.dry_run, settings) for name, host in remembered.items()]
    if not (settings.answer or arguments.dry_run):
        print(_ANSWERING)
    if _wants_a_ring(arguments, settings):
        with _explaining_a_failed_ring():
            if (starts_listener or lock.is_listening()) and trial.await_listener_start():
                notice = host_install.welcome()
                results.append(checkup.follow_up(notice, trial.await_listener(notice.id).reason, settings))
            else:
                trial.show_directly(host_install.welcome_and_retract(), settings)
                print("No listener runs yet. To see banners, run: tailbell listen")
    return all(results)


def _upgrade(name: str, host: Host, dry_run: bool, settings: Settings) -> bool:
    """Installs as before on a remembered host, if that needs no login."""
    try:
        if route := reach.without_a_login(settings, name, host):
            return _deploy(route, name, host, dry_run).succeeded
    except TailbellError as error:
        if not (host.via and isinstance(error, NoSessionError)):  # or a container that is stopped
            print(f"tailbell: {name}: {error}", file=sys.stderr)
            return False
    print(f"{name}: not linked now. To upgrade it, run: tailbell install {name}")
    return True


def _install_on(name: str, arguments: argparse.Namespace, settings: Settings) -> bool:
    host = hosts.details(name) if arguments.via is None else via.host_for(arguments.via)
    host = replace(host, agents=arguments.agent)
    is_new = name not in hosts.remembered()
    can_be_followed = bool(host.via) or routes.CAN_SHARE
    is_followed = can_be_followed and client.state().listener == "running"
    wants_a_ring = _wants_a_ring(arguments, settings)
    try:
        with reach.for_one_command(settings, name, host, keep=not arguments.dry_run) as route:
            # With no listener to wait for, it rings in the same session: on Windows another would be a new login.
            ring = host_install.welcome_and_retract if wants_a_ring and not is_followed else None
            result = _deploy(route, name, host, arguments.dry_run, ring)
            with _explaining_a_failed_ring():
                if result.notice:
                    trial.show_directly(result.notice, settings)
                elif result.succeeded and wants_a_ring and not library.is_newer(result.version):
                    _ring_over_the_link(route, name)
    except TailbellError as error:
        print(f"tailbell: {name}: {error}", file=sys.stderr)
        return False
    if result.succeeded and not host.via and sharing.is_missing(settings, name):
        print(f"{name}: Note: {sharing.GAINS}. To have that, {sharing.fix(name)}")
    if result.succeeded and is_new and not arguments.dry_run:
        print(f"{_ANSWERING} {name}")
    if result.succeeded and not (arguments.dry_run or (can_be_followed and lock.is_listening())):
        print(_NO_LISTENER if can_be_followed else f"For its banners, run and leave open: tailbell connect {name}")
    return result.succeeded


def _deploy(
    route: Route, name: str, host: Host, dry_run: bool, ring: Callable[[], Notice] | None = None
) -> deploy.Result:
    argv = ["install", "--no-trial", *(f"--agent={agent}" for agent in host.agents), *["--dry-run"] * dry_run]
    result = deploy.run(route, argv, ring=ring)
    result.print_lines(name)
    if not dry_run:
        code = zlib.crc32(repr(library.sources()).encode())
        way_there = {"via": host.via, "via_folder": host.via_folder, "via_variables": host.via_variables}
        hosts.remember(name, agents=host.agents, revised=time.time(), code=code, **way_there)
    return result


def _ring_over_the_link(route: Route, name: str) -> None:
    if not trial.await_listener_start(name):
        raise TailbellError("the listener has not linked to it. To see why, run: tailbell doctor")
    try:
        result = deploy.run(route, [], ring=host_install.welcome)
    except NoSessionError as error:
        if error.cause != "full":
            raise
        print(f"{name}: Linked. No test notification: the link has taken its connection's last session.")
        return
    if not result.notice:
        raise TailbellError(" ".join(result.lines[-1:]))
    print(f"{name}: A test notification from there", _await_banner(result.notice))


def _await_banner(notice: Notice) -> str:
    """Waits for the listener, and returns the end of a sentence on how it went."""
    doubt = trial.await_listener(notice.id).reason
    return f"was sent, but {doubt}." if doubt else "was shown."


def _wants_a_ring(arguments: argparse.Namespace, settings: Settings) -> bool:
    """Whether to end with a test notification. If the settings forbid one, it says so."""
    if arguments.dry_run or arguments.no_trial:
        return False
    unwanted = "TAILBELL_MUTE is set" if settings.mute else INFO not in settings.kinds and "not in TAILBELL_KINDS"
    if reason := mute.reason(settings) or unwanted:
        print(f"No test notification: {reason}.")
    return not reason


@contextlib.contextmanager
def _explaining_a_failed_ring() -> Iterator[None]:
    try:
        yield
    except TailbellError as error:
        raise TailbellError(f"the hooks are set up, but the test notification was not shown: {error}") from None
