"""Whether the way of one event stays as quick when the journal is full."""

import time

from .bench import cpu_ms, hook, medians, report
from .journals import LARGE_JOURNALS, fill_journal
from .latency import Stopwatch, loopback_services, prompt_to_service_ms, start_listener


def as_the_journal_grows(bench):
    """This node is one of those in the journal."""
    laptop = bench.machine("laptop")
    desk, phone = Stopwatch().watch_bus(laptop), Stopwatch()
    pushing = loopback_services(bench, lambda: phone.arrivals.put(time.time())) | {"TAILBELL_CHANNELS": "ntfy"}
    hosts = {name: bench.host_of(laptop, f"host{number}") for number, name in enumerate(["empty", *LARGE_JOURNALS])}
    for name, size in LARGE_JOURNALS.items():
        fill_journal(hosts[name], **size)

    def compare(figure, measure):
        cost = medians(9, **{name: lambda host=host: measure(host) for name, host in hosts.items()})
        report(figure, "; ".join(f"{name}: {ms:.0f} ms" for name, ms in cost.items()))

    compare("CPU of one hook, by the journal", lambda host: cpu_ms(*hook(host.session(), "UserPromptSubmit")))
    compare("Hook start to a push", lambda host: prompt_to_service_ms(phone, host, **pushing))
    start_listener(laptop, *(f"host{number}" for number in range(len(hosts))))
    time.sleep(5)  # for the catch-up
    compare("Hook start to the daemon, over SSH", desk.prompt_ms)
