"""A small, bounded log of what went wrong where nobody was looking. `doctor` reads it."""

import time

from ..core.errors import TailbellError
from ..core.records import Record, from_json, to_json
from . import bare_os, home
from .bare_os import native

_MAX_BYTES = 32 * 1024


class Fault(Record):
    time: float = 0.0
    host: str = ""
    part: str = ""  # "hook", "courier", a channel's name
    message: str = ""


def note(part: str, error: BaseException) -> None:
    line = to_json(Fault(time=time.time(), host=bare_os.hostname(), part=part, message=describe(error)))
    try:
        log = bare_os.read(home.FAULTS)
        if len(log) > _MAX_BYTES:
            home.replace(home.FAULTS, log[-_MAX_BYTES // 2 :].partition(b"\n")[2])
        home.write(home.FAULTS, line.encode() + b"\n", native.O_APPEND)
    except OSError:
        return  # with a full or read-only home there is nowhere left to say so


def describe(error: BaseException) -> str:
    """Puts an error into words. Never an unexpected one's own, which may quote a payload or a secret."""
    if isinstance(error, TailbellError):
        return str(error)[:500]
    if isinstance(error, OSError) and error.errno:
        path = error.filename if str(error.filename).startswith(home.ROOT) else ""
        return f"{native.strerror(error.errno)} {path}".strip()
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    where = f" in {frame.tb_frame.f_code.co_name}, line {frame.tb_lineno}" if frame else ""
    return type(error).__name__ + where


def since(start: float) -> "list[Fault]":
    faults = (Fault.read(from_json(line) or {}) for line in bare_os.read(home.FAULTS).splitlines())
    return [fault for fault in faults if fault.time >= start]
