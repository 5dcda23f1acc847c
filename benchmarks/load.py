"""Whether the way of one event stays as quick when the journal is full."""

import time

from .bench import cpu_ms, hook, medians, report
from .commands import fill_journal
from .latency import Stopwatch, loopback_services, start_listener

_LOADS = {"empty": None, "200 sessions": (200, 4), "2,000 sessions on 1,000 nodes": (2000, 1000)}


def as_the_journal_grows(bench):
    """Each session has 50 events, and this node is one of the nodes."""
    laptop = bench.machine("laptop")
    desk, phone = Stopwatch().watch_bus(laptop), Stopwatch()
    pushing = loopback_services(bench, lambda: phone.arrivals.put(time.time())) | {"TAILBELL_CHANNELS": "ntfy"}
    hosts = {name: bench.host_of(laptop, f"host{number}") for number, name in enumerate(_LOADS)}
    for name, load in _LOADS.items():
        if load:
            fill_journal(hosts[name], events=50 * load[0], sessions=load[0], nodes=load[1], days=6)

    def compare(figure, measure):
        cost = medians(25, **{name: lambda host=host: measure(host) for name, host in hosts.items()})
        report(figure, "; ".join(f"{name}: {ms:.0f} ms" for name, ms in cost.items()))

    compare("CPU of one hook, by the journal", lambda host: cpu_ms(*hook(host.session(), "UserPromptSubmit")))
    compare("Hook start to a push", lambda host: phone.ms(*hook(host.session(**pushing), "StopFailure")))
    start_listener(laptop, *(f"host{number}" for number in range(len(hosts))))
    time.sleep(5)  # for the catch-up
    compare("Hook start to the daemon, over SSH", desk.prompt_ms)
