"""Submit a Slurm job as sbatch does, and ring once when it has ended, however it ends.

Its arguments, output and exit status are sbatch's own.

examples:
  tailbell sbatch train.sh
  tailbell sbatch --array=1-50 --time=2:00:00 sweep.sh
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import threading

from ...common import fault_log
from ..jobs import foreground, job_watch, open_jobs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_SUBMITTED = re.compile(rb"(?:Submitted batch job )?(\d+)(?:(?: on cluster |;)(\S+))?\s*")
# sbatch's options that do not take the next argument as their value.
_SWITCH = re.compile(
    r"-[HhkOQsuVvW]+|-[^-].+|--.*=.*|--(contiguous|exclusive|get-user-env|hold|ignore-pbs|nice|no-kill|no-requeue"
    r"|oom-kill-step|overcommit|oversubscribe|parsable|propagate|quiet|reboot|requeue|spread-job|stepmgr|test-only"
    r"|use-min-nodes|verbose|wait)",
    re.DOTALL,
)
_RELAY_SECONDS = 30.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", metavar="ARGUMENT", help="as for sbatch")


def run_raw(argv: "list[str]") -> int:
    arguments = _aloud(argv)
    try:
        sbatch = foreground.Program(["sbatch", *arguments], stdout=subprocess.PIPE)
    except OSError as error:
        return foreground.refusal("sbatch", error)
    # With --wait, the id comes long before sbatch ends.
    relay = threading.Thread(target=_relay, args=(sbatch.process.stdout, arguments != argv), daemon=True)
    relay.start()
    status = sbatch.wait()
    relay.join(_RELAY_SECONDS)
    return foreground.end_like(status)


def _aloud(argv: "list[str]") -> "list[str]":
    """The arguments without --quiet, which would hide the job's id. The script's own stay as they are."""
    kept, rest = [], list(argv)
    while rest and rest[0].startswith("-") and rest[0] not in ("-", "--"):
        option = rest.pop(0)
        if re.fullmatch("-[HOQsvW]+", option):
            kept += [option.replace("Q", "")] if option.strip("-Q") else []
        elif option != "--quiet":
            kept += [option, rest.pop(0)] if rest and not _SWITCH.fullmatch(option) else [option]
    return kept + rest


def _relay(lines: "Iterable[bytes]", is_quiet: bool) -> None:
    for line in lines:
        submitted = _SUBMITTED.fullmatch(line)
        if not (submitted and is_quiet):
            with contextlib.suppress(OSError):  # nobody reads it; the job is submitted all the same
                os.write(1, line)
        if submitted:
            _follow(*map(os.fsdecode, submitted.groups(b"")))


def _follow(job_id: str, cluster: str) -> None:
    try:
        open_jobs.submitted(job_id, cluster)
        job_watch.start_missing()
    except Exception as error:
        fault_log.note("sbatch", error)
        print(f"tailbell: job {job_id} is submitted, but may not ring: {fault_log.describe(error)}", file=sys.stderr)
