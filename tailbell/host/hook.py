"""The hook: one payload in, one event appended. It never prints, fails or waits long.

The agent waits for it several times a turn, so it imports nothing but built-in modules and
tailbell's own. A test holds it to that.
"""

import time

from ..core.errors import TailbellError
from ..core.records import from_json
from . import agents, faults, home, publisher, system
from .system import bare_os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_PAYLOAD_BYTES = 64 * 1024 * 1024
_STDIN_SECONDS = 2
_WHOLE_SECONDS = 4  # then the agent would give up, and say so


def main(agent_name: str, parent_pid: str = "") -> "NoReturn":
    """`parent_pid` is the process that ran the registered command."""
    started, deadline = time.time(), time.monotonic() + _WHOLE_SECONDS
    try:
        _leave_in(_WHOLE_SECONDS)
        agent = agents.load(agent_name)
        settings = home.settings()
        payload = read_payload() if agent.sends_payload else {}
        _leave_in(max(1.0, deadline - time.monotonic()))
        event = agent.translate(payload, settings, int(parent_pid) if parent_pid.isdigit() else 0)
        del payload  # or a detached process would keep it
        if event:
            event.time = started
            publisher.publish(event, settings)
    except BaseException as error:
        faults.note("hook", error)
    finally:
        bare_os._exit(0)  # skips the interpreter's tidying up


def read_payload() -> "dict[str, Any]":
    """Returns as soon as stdin holds a whole JSON object, whether or not it is then closed.

    It sets an alarm, which the caller must replace or cancel.
    """
    system.set_alarm(_STDIN_SECONDS, _give_up_reading)
    data = bytearray()
    parse_from = 0
    for chunk in iter(lambda: bare_os.read(0, 1 << 16), b""):
        data += chunk
        if len(data) > MAX_PAYLOAD_BYTES:
            raise TailbellError(f"the payload is over the limit of {MAX_PAYLOAD_BYTES >> 20} MB")
        if len(data) >= parse_from and data[-8:].rstrip().endswith(b"}"):
            payload = from_json(data)
            if payload is not None:
                return payload
            parse_from = 2 * len(data) if len(data) > 1 << 16 else 0  # keeps the work linear
    payload = from_json(data)
    if payload is None:
        raise TailbellError(f"the payload ({len(data)} bytes) is not a JSON object")
    return payload


def _give_up_reading() -> None:
    _leave_in(1.0)  # the log may hang too
    faults.note("hook", TailbellError(f"no whole payload came within {_STDIN_SECONDS} s"))
    bare_os._exit(0)


def _leave_in(seconds: float) -> None:
    system.set_alarm(seconds, lambda: bare_os._exit(0))
