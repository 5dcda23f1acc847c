"""Show every session and job on every host, live: the longest waits first, then unseen finishes, then work.

Enter goes to a session, x marks a finish as seen, ? lists all keys, and q quits.
"""

import argparse
import signal
import sys
from collections.abc import Sequence

from ...core.errors import TailbellError
from ..listener.control import client


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise TailbellError("the inbox needs a terminal. For a script, use: tailbell status --json")
    from ..inbox.app import Inbox  # not at the top, or `completion` would load Textual too

    inbox = Inbox(client.state(), _reconnect)
    inbox.run()
    return inbox.return_code or 0


def _reconnect(aliases: Sequence[str]) -> str:
    """Logs in to each host in the foreground, as `tailbell connect` does. Returns what went wrong."""
    from ..remote import hosts
    from ..remote.ssh import routes
    from . import connect

    if not routes.CAN_SHARE:  # then the command lasts for as long as the link
        return f"In another terminal, run: tailbell connect {aliases[0]}"
    troubles = []
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C gives up one login, not the inbox
    for alias in aliases:
        print(f"Connecting to {alias}. Ctrl-C gives up.")
        try:
            connect.run(argparse.Namespace(host=alias, auto=hosts.details(alias).auto, foreground=False))
        except KeyboardInterrupt:
            troubles.append(f"Gave up on {alias}.")
        except (TailbellError, OSError) as error:
            troubles.append(f"{alias}: {error}")
    signal.signal(signal.SIGINT, handler)
    return " ".join(troubles)
