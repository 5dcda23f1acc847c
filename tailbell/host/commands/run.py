"""Run a command, and ring when it fails, or succeeds after TAILBELL_MIN_SECONDS or more.

Its streams, signals and exit status are its own. The banner names the program, never its arguments.

examples:
  tailbell run -- make -j8
  tailbell run -- sh -c './prepare && ./train'
"""

import argparse
import os
import re
import sys
import time

from ...common import bare_os, fault_log, home
from ...core import events
from ...core.events import Event
from ..jobs import foreground, scripts
from ..workers import start

_INTERRUPTED = (-2, 130)  # by SIGINT, and a program's own way to say so


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="a program and its arguments")


def run_raw(argv: "list[str]") -> int:
    command = argv[1:] if argv[:1] == ["--"] else argv
    if not command or (argv[0] != "--" and argv[0].startswith("-")):
        print("usage: tailbell run -- COMMAND [ARGUMENT ...]", file=sys.stderr)
        return 2
    name = _name(command[0])
    origin, started = scripts.sign(Event(pid=os.getpid()), "run", name), time.monotonic()
    _tell(origin.but(type=events.STARTED))
    try:
        program = foreground.Program(command)
    except OSError as error:
        status, was_interrupted = foreground.refusal(command[0], error), False
    else:
        status, was_interrupted = program.wait(), program.was_interrupted

    if status == 0 or foreground.was_cut_short(status):
        _tell(origin.but(type=events.STOPPED, text=name))
    elif not (was_interrupted and status in _INTERRUPTED):  # whoever pressed Ctrl-C knows
        seconds = time.monotonic() - started
        _tell(origin.but(type=events.FAILED, text=name, reason=scripts.failure(status), seconds=seconds))
    _tell(origin.but(type=events.ENDED))
    return foreground.end_like(status)


def _name(program: str) -> str:
    """The name for the banner. Of a whole command line in quotes, or a NAME=value, that is the first word."""
    path = program if os.path.isfile(program) else re.split(r"[\s=]", program.strip())[0]
    return bare_os.as_utf8(os.path.basename(path)) or "command"


def _tell(event: Event) -> None:
    try:
        start.publish(event, home.settings())
    except Exception as error:
        fault_log.note("run", error)
