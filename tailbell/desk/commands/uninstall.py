"""Remove what `tailbell install` added, and only that.

examples:
  tailbell uninstall                    this machine
  tailbell uninstall cluster            that host
  tailbell uninstall --forget cluster   a host that you can no longer reach
"""

import argparse
import sys
from contextlib import suppress

from ...common import home
from ...common.files import Changes
from ...core.errors import TailbellError
from ...host.commands.uninstall import configure
from ...host.setup import installer
from ..listener.control import client
from ..listener.control.messages import Dismiss
from ..login import service
from ..remote import deploy, hosts, reach
from ..remote.ssh import routes

__all__ = ["configure", "run"]


def run(arguments: argparse.Namespace) -> int:
    hosts.check_aliases(arguments.hosts)
    if arguments.hosts:
        results = [_uninstall_from(alias, arguments.forget) for alias in arguments.hosts]
        return 0 if all(results) else 1
    if arguments.forget:
        raise TailbellError("--forget needs a HOST")
    with suppress(TailbellError):  # a listener that is absent or stuck must not keep tailbell installed
        client.ask(Dismiss())  # a prompt's banner never expires, and nothing would be left to withdraw it
    changes = Changes()
    service.uninstall(changes)
    for alias in hosts.remembered():
        routes.stop_master(alias)
    clean = installer.uninstall(changes)
    for alias in hosts.remembered():
        print(f"{alias} is still set up. To remove it there, run: tailbell uninstall {alias}")
    return 0 if clean else 1


def _uninstall_from(alias: str, only_forget: bool) -> bool:
    if not only_forget:
        try:
            with reach.for_one_command(home.settings(), alias, hosts.details(alias), keep=False) as route:
                result = deploy.run(route, ["uninstall"])
        except TailbellError as error:
            print(f"tailbell: {alias}: {error}\nTo only stop following it, add --forget.", file=sys.stderr)
            return False
        result.print_lines(alias)
        if not result.succeeded:
            return False
    print(f"{alias}: " + ("no longer followed" if hosts.forget(alias) else "was not remembered"))
    routes.stop_master(alias)
    return True
