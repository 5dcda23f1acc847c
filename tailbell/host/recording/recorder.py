"""Appends an event to the journal, with the markers that go with it."""

import time

from ...common import bare_os, fault_log, home
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .. import identity
from ..journal import writer
from . import markers

_MAX_TEXT = 400


def record(event: Event, settings: Settings) -> None:
    """Appends the event, after filling in its id, time and host unless it has them. Safe to call from any thread."""
    _complete(event, settings)
    if is_prompt(event):
        _mark(event)  # first, or the answer's hook might not look
    try:
        writer.append(event)
    except Exception:
        bare_os.remove(markers.prompt(event))
        raise
    if event.type == events.ENDED:
        markers.end_session(event)


def is_prompt(event: Event) -> bool:
    return event.type == events.BLOCKED and not event.unattended


def identify(event: Event) -> None:
    """Fills in the machine and the process, unless the event names its host already."""
    if not event.host:
        event.host, event.machine = bare_os.hostname(), identity.machine()
        event.born = event.pid and identity.birth_of(event.pid)


def _mark(prompt: Event) -> None:
    try:
        markers.put(markers.prompt(prompt))
    except OSError as error:
        if home.is_away(error):
            raise
        fault_log.note("hook", error)  # it rings all the same


def _complete(event: Event, settings: Settings) -> None:
    identify(event)
    now, uptime = time.time(), identity.uptime()
    event.id, event.time = event.id or home.new_id(), event.time or now
    if uptime and identity.is_from_here(event):
        event.uptime = round(uptime - (now - event.time), 4)
    for name, value in vars(event).items():
        if isinstance(value, str) and name != "folder":
            vars(event)[name] = value[:_MAX_TEXT]
    if not settings.preview:
        vars(event).pop("preview", None)
        vars(event).pop("topic", None)
    if settings.is_set("TAILBELL_MIN_SECONDS"):
        event.min_seconds = settings.min_seconds
    if settings.is_set("TAILBELL_CHANNELS") and event.type != events.DELIVERED:
        event.channels = ",".join(settings.channels)
    if settings.mute:
        event.muted = True
