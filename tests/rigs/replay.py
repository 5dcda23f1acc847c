"""Plays events to the tracker on a fake clock."""

from tailbell.core.tracker import Tracker


def rings(events, min_seconds, until=None):
    """Each notice that came to stand, in order, as [notice, when it did, when it went or None]."""
    tracker, found = Tracker(min_seconds), {}

    def look(now):
        standing = {key: each for key, each in tracker.snapshot(now).notices.items() if not each.withheld}
        for key, notice in standing.items():
            assert key not in found or found[key][2] is None, "a notice came back"
            found.setdefault(key, [notice, now, None])
        for key, ring in found.items():
            if key not in standing and ring[2] is None:
                ring[2] = now

    def run_until(time):
        while (due := tracker.next_due()) is not None and due <= time:
            look(due)

    for event in events:
        run_until(event.time)
        tracker.feed(event, event.time)
        look(event.time)
    run_until(float("inf") if until is None else until)
    return list(found.values())
