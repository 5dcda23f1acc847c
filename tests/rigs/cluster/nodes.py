"""Further nodes of a cluster: the same home, with a name, processes and a local disk of their own."""

import copy
import os
import subprocess

import psutil

from tests.rigs import programs
from tests.rigs.waiting import until


def node(machine, name):
    """A copy of the machine that runs everything on that node. Its folder `local` is for that node alone."""
    if os.geteuid():
        programs.missing("root")
    other = copy.copy(machine)
    other.local = machine.root / "local"
    other.local.mkdir(exist_ok=True)
    unshare = (programs.debian("unshare", "util-linux"), "-ump", "--mount-proc", "--kill-child")
    set_up = f"{programs.debian('hostname')} {name} && {programs.debian('mount')} -t tmpfs tmpfs {other.local}"
    holder = machine.start(*unshare, "sh", "-c", f"{set_up} && echo && sleep 3600", stdout=subprocess.PIPE)
    with holder.stdout as ready:
        assert ready.readline()
    (first,) = until(psutil.Process(holder.pid).children)
    nsenter = (programs.debian("nsenter", "util-linux"), f"-t{first.pid}", "-u", "-m", "-p")
    other.execute = lambda *command, **options: machine.execute(*nsenter, *command, **options)
    other.start = lambda *command, **options: machine.start(*nsenter, *command, **options)
    return other
