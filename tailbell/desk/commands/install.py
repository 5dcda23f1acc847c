"""Set up this machine, or a host over SSH.

With no HOST: registers hooks with the agents found here, starts the listener at login, upgrades
the hosts that are linked, and rings once. With HOST: copies the host side there, registers its
agents, and remembers it. HOST needs only sh and Python 3.6.

examples:
  tailbell install
  tailbell install cluster
  tailbell install --agent claude --dry-run
"""

import argparse
import sys
import time
import zlib

from ...common import home, mute
from ...common.files import Changes
from ...core.errors import TailbellError
from ...core.events import INFO
from ...core.settings import Settings
from ...host.commands.install import WELCOME, configure
from ...host.doctor import trial as host_trial
from ...host.setup import installer, library
from ..listener import lock, trial
from ..login import service
from ..remote import deploy, hosts
from ..remote.ssh import routes

__all__ = ["configure", "run"]


def run(arguments: argparse.Namespace) -> int:
    hosts.check_aliases(arguments.hosts)
    settings = home.settings()
    if not arguments.hosts:
        return 0 if _install_here(arguments, settings) else 1
    results = [_install_on(alias, arguments, settings) for alias in arguments.hosts]
    if all(results) and not arguments.dry_run:
        if not routes.CAN_SHARE:
            print(f"For its banners, run and leave open: tailbell connect {arguments.hosts[0]}")
        elif not lock.is_listening():
            print("No listener runs on this machine yet. Start one with: tailbell install")
    return 0 if all(results) else 1


def _install_here(arguments: argparse.Namespace, settings: Settings) -> bool:
    changes = Changes(arguments.dry_run)
    results = [installer.install(changes, arguments.agent, with_launcher=False)]
    starts_listener = not arguments.no_service and service.install(changes)
    for alias, details in hosts.remembered().items():
        if routes.live_master(settings, alias):
            as_before = argparse.Namespace(**vars(arguments) | {"agent": details.get("agents", [])})
            results.append(_install_on(alias, as_before, settings))
        else:
            print(f"{alias}: not linked now. To upgrade it, run: tailbell install {alias}")
    if not (arguments.dry_run or arguments.no_trial):
        _ring_once(settings, listening=(starts_listener or lock.is_listening()) and trial.await_listener_start())
    return all(results)


def _ring_once(settings: Settings, listening: bool) -> None:
    unwanted = "TAILBELL_MUTE is set" if settings.mute else INFO not in settings.kinds and "not in TAILBELL_KINDS"
    if reason := mute.reason(settings) or unwanted:
        print(f"No test notification: {reason}.")
        return
    notice = host_trial.ring(WELCOME)
    try:
        if listening:
            doubt = trial.await_listener(notice.id).reason
            print(f"A test notification was sent, but {doubt}." if doubt else "A test notification was shown.")
        else:
            host_trial.retract(notice)
            trial.show_directly(notice, settings)
            print("No listener runs yet. To see banners, run: tailbell listen")
    except TailbellError as error:
        raise TailbellError(f"the hooks are set up, but the test notification was not shown: {error}") from None


def _install_on(alias: str, arguments: argparse.Namespace, settings: Settings) -> bool:
    argv = ["install", "--no-trial", *(f"--agent={name}" for name in arguments.agent)]
    try:
        with routes.for_one_command(settings, alias, keep=not arguments.dry_run) as route:
            result = deploy.run(route, [*argv, "--dry-run"] if arguments.dry_run else argv)
    except TailbellError as error:
        print(f"tailbell: {alias}: {error}", file=sys.stderr)
        return False
    for line in result.lines:
        print(f"{alias}: {line}")
    if not arguments.dry_run:
        # `revised` tells a running listener to try again, and `code` to replace a follower: an upgrade
        # from a clone need not change the version.
        code = zlib.crc32(repr(library.sources()).encode())
        hosts.remember(alias, agents=arguments.agent, revised=time.time(), code=code)
    return result.status == 0
