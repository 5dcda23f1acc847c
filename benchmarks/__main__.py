"""python -m benchmarks [GROUP...] prints a Markdown table. `targets` stands for the groups of the first table."""

import os
import platform
import sys

from . import commands, hooks, idle, inbox, jobs, latency, load, nfs
from .bench import Bench

_TARGETS = {
    "hook": hooks.one_hook,
    "turn": hooks.one_turn,
    "banner": latency.to_a_banner,
    "inbox": inbox.with_200_sessions,
    "go": commands.for_status_bars_and_keys,
    "catch-up": commands.catch_up,
    "listener": idle.listener,
}
GROUPS = _TARGETS | {
    "agents": hooks.each_agent,
    "payloads": hooks.large_payloads,
    "attach": latency.attaching,
    "channels": latency.channels,
    "relay": latency.through_the_listener,
    "idle": idle.beside_the_agent,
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
for name in _TARGETS if sys.argv[1:] == ["targets"] else sys.argv[1:] or GROUPS:
    with Bench() as bench:
        GROUPS[name](bench)
