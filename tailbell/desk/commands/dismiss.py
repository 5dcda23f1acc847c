"""Withdraw every banner. The agents go on waiting, and `tailbell status` still shows them."""

import argparse
from contextlib import closing

from ...common import home
from ..listener.control import client
from ..listener.control.messages import Dismiss

_DEADLINE_SECONDS = 20.0  # a backend may start a program for each banner


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    count = sum(reply.count for reply in client.ask_foreground(Dismiss(), _DEADLINE_SECONDS))
    try:
        count += client.ask(Dismiss(), seconds=_DEADLINE_SECONDS).count
    except client.NoListenerError:
        count += _withdraw_what_was_left()
    print(f"Withdrew {count} banner{'s' * (count != 1)}.")
    return 0


def _withdraw_what_was_left() -> int:
    """Withdraws the banners of a listener that has ended, and returns how many."""
    from ..listener.store import Store
    from ..screen.chooser import Screen

    with closing(Store()) as store, closing(Screen(home.settings())) as screen:
        on_screen = [entry for entry in store.standing() if entry.handle]
        for entry in on_screen:
            screen.withdraw(entry.handle)
            store.put(entry._replace(handle=""))
    return len(on_screen)
