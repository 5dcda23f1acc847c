"""Run a command, and ring when it fails, or succeeds after TAILBELL_MIN_SECONDS or more.

Its streams, signals and exit status are its own. The banner names the program and its script, never
other arguments.

examples:
  tailbell run -- make -j8
  tailbell run -- sh -c './prepare && ./train'
  tailbell run --name 'sweep 3' -- srun python train.py
"""

import argparse
import os
import sys
import time

from ...common import bare_os, fault_log, home
from ...core import events
from ...core.events import Event
from ..jobs import command_names, foreground, scripts
from ..workers import start

_INTERRUPTED = (-2, 130)  # by SIGINT, and a program's own way to say so


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="what the banner and the inbox call it")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="a program and its arguments")


def run_raw(argv: "list[str]") -> int:
    given_name = ""
    if argv[:1] == ["--name"] and argv[1:2] not in ([], ["--"]):
        given_name, argv = argv[1], argv[2:]
    elif argv and argv[0].startswith("--name="):
        given_name, argv = argv[0].partition("=")[2], argv[1:]
    command = argv[1:] if argv[:1] == ["--"] else argv
    if not command or (argv[0] != "--" and argv[0].startswith("-")):
        print("usage: tailbell run [--name NAME] -- COMMAND [ARGUMENT ...]", file=sys.stderr)
        return 2
    name = command_names.program(command[0])
    origin = Event(pid=os.getpid(), job=command_names.with_script(command), given_name=bare_os.as_utf8(given_name))
    origin, started = scripts.sign(origin, "run", name), time.monotonic()
    _tell(origin.but(type=events.STARTED))
    try:
        program = foreground.Program(command)
    except OSError as error:
        status, was_interrupted, was_terminated = foreground.refusal(command[0], error), False, False
    else:
        status, was_interrupted, was_terminated = program.wait(), program.was_interrupted, program.was_terminated

    if status == 0 or foreground.was_cut_short(status):
        _tell(origin.but(type=events.STOPPED, text=name))
    elif not (was_interrupted and status in _INTERRUPTED):  # whoever pressed Ctrl-C knows
        seconds = time.monotonic() - started
        _tell(origin.but(type=events.FAILED, text=name, reason=scripts.failure(status), seconds=seconds))
    is_slurms_to_end = "SLURM_JOB_ID" in origin.place  # at its time limit
    _tell(origin.but(type=events.ENDED, by_hand=was_terminated and not is_slurms_to_end))
    return foreground.end_like(status)


def _tell(event: Event) -> None:
    try:
        start.publish(event, home.settings())
    except Exception as error:
        fault_log.note("run", error)
