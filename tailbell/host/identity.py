"""Tells processes and machines apart. A host name cannot: it changes, and clones and containers share it."""

import sys
import time

from ..common import bare_os
from ..common.bare_os import native
from ..core.events import Event

_BOOT = bare_os.read("/proc/sys/kernel/random/boot_id")[:13].replace(b"-", b"").decode()
_BOOT_TIME_CLOCK = 7  # Linux's CLOCK_BOOTTIME, which goes on during sleep. Python 3.6 has no name for it
_START_FIELD = 19  # of /proc/PID/stat, counted from the state


def boot() -> str:
    """Names this run of this machine. Outside Linux the host name has to do."""
    return _BOOT or bare_os.hostname()


def machine(pid: str = "self") -> str:
    """Names a process's boot and pid namespace: all that agree on what a pid means. Or the boot, if that is hidden."""
    try:
        return f"{boot()}-{native.stat(f'/proc/{pid}/ns/pid').st_ino:x}"
    except OSError:
        return boot()


def uptime() -> float:
    """Seconds since the boot, or 0 where the boot has no name."""
    if sys.platform == "linux" and _BOOT:
        return time.clock_gettime(_BOOT_TIME_CLOCK)
    return 0.0


def birth_of(pid: "int | str") -> int:
    """When a process started, in ticks since the boot. It is the same in every pid namespace. 0 if unknown."""
    fields = bare_os.process_fields(pid)
    return int(fields[_START_FIELD]) if len(fields) > _START_FIELD else 0


def is_from_here(event: Event) -> bool:
    """Whether the event's pid means something to this process."""
    return event.machine == machine() if event.machine else event.host == bare_os.hostname()


def is_running(event: Event) -> bool:
    """Whether the process of an event from here still is, and is not a later one with its pid."""
    return bare_os.is_alive(event.pid) and (not event.born or birth_of(event.pid) in (0, event.born))


def shares_kernel(event: Event) -> bool:
    """Whether the event is from here, or from a container on this machine."""
    return is_from_here(event) or event.machine.startswith(boot() + "-")


def runs_in_a_container(event: Event) -> bool:
    """Whether the event's process is among those that this one can see, under whichever pid."""
    own_pid = b"\t%d" % event.pid
    for pid in filter(str.isdigit, native.listdir("/proc") if event.born else ()):
        # Containers that start together have agents with one pid, born in one tick.
        if birth_of(pid) == event.born and machine(pid) in (event.machine, boot()) and bare_os.is_alive(int(pid)):
            pids = bare_os.read(f"/proc/{pid}/status").partition(b"NSpid:")[2].partition(b"\n")[0]
            if pids.endswith(own_pid):
                return True
    return False
