"""python -m benchmarks [GROUP...] prints a Markdown table."""

import os
import platform
import sys

from . import commands, hooks, idle, jobs, latency, load, nfs
from .bench import Bench

GROUPS = {
    "hook": hooks.one_hook,
    "turn": hooks.one_turn,
    "agents": hooks.each_agent,
    "local": latency.on_one_machine,
    "ssh": latency.over_ssh,
    "attach": latency.attaching,
    "channels": latency.channels,
    "idle": idle.beside_the_agent,
    "listener": idle.listener,
    "catch-up": commands.catch_up,
    "commands": commands.with_a_month_of_history,
    "large": commands.with_large_inputs,
    "load": load.as_the_journal_grows,
    "slurm": jobs.on_slurm,
    "nfs": nfs.through_nfs,
}

print(
    f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}"
)
print("\n| Figure | Measured | Target | |\n|---|---|---|---|")
for name in sys.argv[1:] or GROUPS:
    with Bench() as bench:
        GROUPS[name](bench)
