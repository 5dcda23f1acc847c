"""Withdraw every banner. The agents go on waiting, and `tailbell status` still shows them."""

import argparse
from contextlib import closing

from ...common import home
from ...common.polling import within
from ...core.errors import TailbellError
from ..listener import lock
from ..listener.store import Store
from ..screen.chooser import Screen

_DEADLINE_SECONDS = 10.0


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    with closing(Store()) as store:
        on_screen = [entry for entry in store.standing() if entry.handle]
        if lock.is_listening():
            _ask_listener(store)
        else:
            with closing(Screen(home.settings(), on_click=lambda _: None)) as screen:
                for entry in on_screen:
                    screen.withdraw(entry.handle)
                    store.put(entry._replace(handle=""))
            store.save()
    print(f"Withdrew {len(on_screen)} banner{'s' * (len(on_screen) != 1)}.")
    return 0


def _ask_listener(store: Store) -> None:
    store.request("dismiss")
    if not within(_DEADLINE_SECONDS, lambda: not store.is_requested("dismiss")):
        store.fulfil("dismiss")
        raise TailbellError(f"the listener did not answer within {_DEADLINE_SECONDS:.0f} s")
