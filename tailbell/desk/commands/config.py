"""The settings of this machine, or of a host."""

import argparse
from contextlib import suppress

from ...common import home
from ...core.errors import TailbellError
from ...host.commands import config as host_config
from ...host.setup import scopes
from ..remote import deploy, hosts, reach

__doc__, configure = host_config.__doc__, host_config.configure


def run(arguments: argparse.Namespace) -> int:
    if arguments.host:
        return _run_on_host(arguments)
    changed = host_config.carry_out(arguments)
    settings = home.settings()
    followed = list(settings.hosts)
    with suppress(TailbellError, OSError):  # `doctor` tells of a damaged list
        followed += hosts.remembered()
    for name in scopes.for_agents(settings) if followed else ():
        if changed in ("", name):
            remark = scopes.unread_for_host(name, " or ".join(dict.fromkeys(followed)))
            print(f"{remark}. For that, run: {scopes.fix_for_host(settings, name, followed[0])}")
    return 0


def _run_on_host(arguments: argparse.Namespace) -> int:
    host = arguments.host
    hosts.check_aliases([host])
    if arguments.action == "set":
        host_config.checked(arguments)  # before any login
    words = [word for word in (arguments.action, arguments.name, arguments.value) if word is not None]
    with reach.for_one_command(home.settings(), host, hosts.details(host), keep=False) as route:
        result = deploy.run(route, ["config", *["--"] * bool(words), *words])
    result.print_lines(host)
    return 0 if result.succeeded else 1
