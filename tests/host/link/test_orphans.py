"""What a follower keeps in mind for couriers that may die."""

import weakref

from tailbell.core import events
from tailbell.core.events import Event
from tailbell.core.tracker import Tracker
from tailbell.host.link.orphans import Orphans


def test_a_catch_up_does_not_keep_every_prompt_that_it_reads():
    orphans, tracker, prompts = Orphans(), Tracker(60), []
    for turn in range(1000):
        for step, type_ in enumerate((events.STARTED, events.BLOCKED, events.STOPPED)):
            event = Event(type=type_, id=f"{turn}-{step}", session="heron", time=100.0 * turn + 20 * step)
            orphans.feed(event, tracker)
            tracker.feed(event, event.time)
            prompts += [weakref.ref(event)] * (type_ == events.BLOCKED)
    assert sum(prompt() is not None for prompt in prompts) < 300
