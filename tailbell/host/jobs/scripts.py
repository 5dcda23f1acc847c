"""Events that come from the user's own commands and jobs, with no agent."""

import os

from ...common import home
from ...core.events import Event
from ..agents import surroundings
from ..recording import project


def sign(event: Event, agent: str, label: str, session: str = "") -> Event:
    """Says whose event it is. Without `session`, it starts one."""
    event.agent, event.label, event.session = agent, label, session or home.new_id()
    event.scripted = True
    try:
        folder = os.getcwd()
    except OSError:  # the script has deleted it
        folder = home.ENVIRON.get("PWD", "/")
    project.locate(event, folder)
    event.place = surroundings.place()
    return event


def failure(status: int) -> str:
    """Returns the reason for an exit status, where a negative one stands for a signal."""
    return f"signal={-status}" if status < 0 else f"exit={status}" if status else ""
