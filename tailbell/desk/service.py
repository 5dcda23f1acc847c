"""Starts the listener at login."""

from ..host.files import Changes


def install(changes: Changes) -> bool:
    """Returns whether a listener is now running or starting."""
    return False


def uninstall(changes: Changes) -> None:
    """Stops the listener that `install` started, and removes all that it added."""


def problem() -> str | None:
    """Why the listener will not start at the next login, with the fix."""
    return None
