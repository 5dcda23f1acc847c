"""Reads what an agent writes to a hook's stdin."""

from ...common import deadlines, fault_log
from ...common.bare_os import native
from ...core.errors import TailbellError
from ...core.records import from_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_PAYLOAD_BYTES = 64 * 1024 * 1024
_STDIN_SECONDS = 2


def read_payload() -> "dict[str, Any]":
    """Returns as soon as stdin holds a whole JSON object, whether or not it is then closed.

    It sets an alarm, which the caller must replace or cancel.
    """
    deadlines.set_alarm(_STDIN_SECONDS, _give_up_reading)
    data = bytearray()
    parse_from = 0
    for chunk in iter(lambda: native.read(0, 1 << 16), b""):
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
    deadlines.exit_in(1.0)  # the log may hang too
    fault_log.note("hook", TailbellError(f"no whole payload came within {_STDIN_SECONDS} s"))
    native._exit(0)
