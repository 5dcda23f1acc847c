"""Brings a session's window to the front, when the person clicks its banner."""

from ..core.notices import Notice


def bring_forward(notice: Notice, link: str) -> None:
    """`link` is "local", or this machine's own ssh alias for the host. All of `notice` is untrusted."""
