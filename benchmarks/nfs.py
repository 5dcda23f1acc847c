"""Through real NFS, in qemu: from an append on one client to a reader's output on another."""

import math
import statistics

from tests.rigs.cluster import nfs

from .bench import report

_SERIES = {
    "follower": 40,
    "follower, a node's first event": 20,
    "tail -F": 40,
    "tail -F -s 0.25 --max-unchanged-stats=0": 40,
}
_LEADS = {"tail -F": 14, "tail -F -s 0.25 --max-unchanged-stats=0": 2}


def through_nfs(bench):
    # Answering goes first, or its count would include the client's tidying up after the others' thousand files.
    for version, found in nfs.run_guest(bench.folder, "answering", "idling", "delays").items():
        assert {name: len(found[name]) for name in _SERIES} == _SERIES
        ours = statistics.median(found["follower"])
        for name in _SERIES:
            median, p95, worst = _spread(found[name])
            measured = f"{median:.2f}, {p95:.2f}, {worst:.2f} s"
            if name in _LEADS:
                lead = _LEADS[name]
                measured += f" ({median / ours:.0f}x)"
                report(f"NFS {version}: `{name}`", measured, f"{lead}x later than the follower", median >= lead * ours)
            else:
                report(f"NFS {version}: the {name}", measured, "95% in 0.3 s, all in 1.5", p95 <= 0.3 and worst <= 1.5)
        rates = found["requests"] | {"follower on its first day": found["requests on day one"]}
        rates |= {f"{name} while a prompt waits": rate for name, rate in found["requests while a prompt waits"].items()}
        measured = "; ".join(f"{name} {rate}" for name, rate in rates.items())
        report(f"NFS {version}: idle requests a second", measured, "15", max(rates.values()) <= 15)
        median, p95, worst = _spread(found["seconds to a decision"])
        measured = f"{median:.2f}, {p95:.2f}, {worst:.2f} s"
        report(f"NFS {version}: from an answer to the hook's decision", measured, "95% in 0.4 s", p95 <= 0.4)


def _spread(delays):
    """The median, the 95th percentile and the worst."""
    delays = sorted(delays)
    return statistics.median(delays), delays[math.ceil(0.95 * len(delays)) - 1], delays[-1]
