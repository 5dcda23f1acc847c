"""Hears from the kernel when this machine writes to the journal, and tells whether another machine may write too.

Writers do nothing for it, so any number of followers can listen, and a dead one costs a hook nothing.
"""

import os
import sys
from contextlib import suppress

from ...common import bare_os, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_OWN_DISKS = ("apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs")


def is_on_own_disk(mounts: "Iterable[tuple[str, str]]") -> bool:
    """Whether every write to the journal goes through this kernel. `mounts` are folders with their file systems."""
    path = os.path.realpath(home.JOURNAL) + "/"
    above = {folder: kind for folder, kind in mounts if path.startswith(folder.rstrip("/") + "/")}
    return bool(above) and above[max(above, key=len)] in _OWN_DISKS


def linux_mounts() -> "Iterable[tuple[str, str]]":
    for line in bare_os.read("/proc/self/mounts").splitlines():
        _, folder, kind = map(os.fsdecode, line.split(b" ")[:3])
        yield folder.replace("\\040", " "), kind


if sys.platform == "linux":
    import fcntl
    import signal

    class Changes:
        """Linux's directory notification, which the standard library has and no quota limits, unlike inotify.

        It works on NFS too, for this client's own writes. It belongs to the main thread.
        """

        def __init__(self) -> None:
            signalled, to_signal = os.pipe()
            os.set_blocking(to_signal, False)
            signal.signal(signal.SIGIO, lambda *_: None)
            signal.set_wakeup_fd(to_signal)
            self.descriptors = [signalled]  # readable once there is a change
            self.misses_nothing = False
            self._folder: "int | None" = None

        def take(self) -> None:
            """Makes the descriptor wait for the next change."""
            os.read(self.descriptors[0], 1 << 16)

        def renew(self) -> None:
            """Watches the journal's folder as it is now, since it may have been made anew."""
            if self._folder is not None:
                with suppress(OSError):
                    if os.path.samestat(os.fstat(self._folder), os.stat(home.JOURNAL)):
                        return
                os.close(self._folder)
            self._folder, self.misses_nothing = None, False
            with suppress(OSError):  # then it is polled
                self._folder = os.open(home.JOURNAL, os.O_RDONLY)
                fcntl.fcntl(self._folder, fcntl.F_NOTIFY, fcntl.DN_ATTRIB | fcntl.DN_MULTISHOT)
                self.misses_nothing = is_on_own_disk(linux_mounts())

else:

    class Changes:
        """Elsewhere a host's journal is polled."""

        descriptors: "list[int]" = []
        misses_nothing = False

        def take(self) -> None: ...

        def renew(self) -> None: ...
