"""Picks the route to a host for a command that a person runs."""

from contextlib import AbstractContextManager, nullcontext

from ...core.settings import Settings
from .hosts import Host
from .route import Route
from .ssh import routes
from .via import Via


def for_one_command(settings: Settings, name: str, host: Host, keep: bool) -> AbstractContextManager[Route]:
    """A route that logs in if it has to, and with `keep` stays logged in."""
    return nullcontext(Via(host)) if host.via else routes.for_one_command(settings, name, keep)


def without_a_login(settings: Settings, name: str, host: Host) -> Route | None:
    return Via(host) if host.via else routes.live_master(settings, name)
