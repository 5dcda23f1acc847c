"""Follow this machine and your hosts, and show banners.

It follows every host that is remembered, named here, or matched by TAILBELL_HOST_PATTERN, over
the SSH connections that you hold. `tailbell install` starts it at login.

examples:
  tailbell listen
  tailbell listen cluster --json
"""

import argparse
import logging
import logging.handlers
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from importlib.metadata import entry_points

from ... import __version__
from ...common import home
from ...common.files import Changes
from ...core.errors import TailbellError
from ...host.setup import library
from .. import paths
from ..listener import lock
from ..listener.loop import Listener
from ..listener.store import Store
from ..remote import hosts
from ..screen.chooser import Screen
from ..screen.json_lines import JsonScreen
from ..transport import Transport

log = logging.getLogger("tailbell")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="also follow this host")
    parser.add_argument("--json", action="store_true", help="print one JSON object per line in place of drawing")


def run(arguments: argparse.Namespace) -> int:
    hosts.check_aliases(arguments.hosts)
    with lock.held():
        if (installed := library.installed_version()) and library.is_newer(__version__, than=installed):
            library.copy(Changes())  # the package was upgraded, so the hooks follow
        transports = {each.name: each.load() for each in entry_points(group="tailbell.transports")}
        listen(transports, arguments.hosts, arguments.json)
    return 0


def listen(
    transports: Mapping[str, Transport], named_hosts: list[str], as_json: bool, only_link: str | None = None
) -> None:
    """Runs a listener until a signal ends it: the main one, or that of `connect --foreground` for its link."""
    _start_logging()
    settings = home.settings()
    for problem in settings.problems:
        log.warning("%s", problem)
    with ExitStack() as stack:
        stack.push(_log_crash)
        listener = Listener(settings, named_hosts, stack.enter_context(closing(Store())), only_link)
        stack.enter_context(_ending_gently(listener))
        if as_json:
            lines = JsonScreen()
            listener.run(lambda: nullcontext(lines), transports, on_ready=lines.ready)
        else:
            listener.run(lambda: closing(Screen(settings, listener.on_click, listener.answering.on_press)), transports)


@contextmanager
def _ending_gently(listener: Listener) -> Iterator[None]:
    """Makes SIGTERM wait for the banner in flight, which would otherwise repeat or never be withdrawn."""
    was_told = False

    def end(*_: object) -> None:
        nonlocal was_told
        was_told = True
        listener.call_soon(listener.desk.stopping.set)

    signal.signal(signal.SIGTERM, end)
    yield
    if was_told:
        sys.exit()


def _log_crash(_: object, error: BaseException | None, __: object) -> None:
    """Puts the error that ends the listener in its log, since under a login service nobody sees stderr."""
    if isinstance(error, Exception) and not isinstance(error, BrokenPipeError):
        log.error("the listener ends: %s", error, exc_info=not isinstance(error, TailbellError), extra={"fatal": True})


def _start_logging() -> None:
    paths.make_state_folder()
    file = logging.handlers.RotatingFileHandler(paths.LOG, maxBytes=256 << 10, backupCount=1, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: not hasattr(record, "fatal"))  # the command line prints that itself
    logging.basicConfig(format="%(message)s", handlers=[file, terminal] if sys.stderr else [file])
    logging.raiseExceptions = False  # a full disk
    for name in ("tailbell", "tailbell_backends", "tailbell_transports"):
        logging.getLogger(name).setLevel(logging.INFO)
