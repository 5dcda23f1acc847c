"""The hook: one payload in, one event appended. It never prints, fails or waits long.

The agent waits for it several times a turn, so it imports nothing but built-in modules and
tailbell's own. A test holds it to that.
"""

import time

from ..common import deadlines, fault_log, home
from ..common.bare_os import native
from . import agents
from .recording.payload import read_payload
from .workers import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_WHOLE_SECONDS = 4  # then the agent would give up, and say so


def main(agent_name: str, parent_pid: str = "") -> "NoReturn":
    """Records one payload and exits. `parent_pid` is the process that ran the registered command."""
    started, deadline = time.time(), time.monotonic() + _WHOLE_SECONDS
    try:
        deadlines.exit_in(_WHOLE_SECONDS)
        deadlines.exit_at_latest_in(_WHOLE_SECONDS + 0.5)
        agent = agents.load(agent_name)
        settings = home.settings()
        payload = read_payload() if agent.sends_payload else {}
        deadlines.exit_in(max(1.0, deadline - time.monotonic()))
        event = agent.translate(payload, settings, int(parent_pid) if parent_pid.isdigit() else 0)
        del payload  # or a detached process would keep it
        if event:
            event.time = started
            start.publish(event, settings)
    except BaseException as error:
        fault_log.note("hook", error)
    finally:
        native._exit(0)  # skips the interpreter's tidying up
