"""Has the system report changes in one of tailbell's folders, and tells whether it reports them all."""

import os
import sys
from collections.abc import Callable

from watchdog import events
from watchdog.observers import Observer

from ..common import home
from ..host.journal import changes


class FolderChanges(events.FileSystemEventHandler):
    def __init__(self, folder: str, on_change: Callable[[], None]) -> None:
        """`on_change` is called in another thread, for the files that are directly in the folder."""
        self._folder, self._on_change, self._observer = folder, on_change, Observer()
        self._inode: int | None = None  # of the folder whose every change is reported
        kinds: list[type[events.FileSystemEvent]] = [
            events.FileCreatedEvent,
            events.FileModifiedEvent,
            events.FileMovedEvent,
            events.FileDeletedEvent,
            events.DirDeletedEvent,
        ]
        try:
            home.make_folder(folder)
            inode = os.stat(folder).st_ino
            self._observer.schedule(self, folder, event_filter=kinds)
            self._observer.start()
        except OSError:  # a read-only home, or no inotify watch left: polling is enough
            return
        self._inode = inode if _is_on_own_disk() else None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.is_directory and os.path.normpath(event.src_path) == os.path.normpath(self._folder):
            # It is gone, and a new one may get the same inode.
            self._inode = None
        self._on_change()

    def misses_nothing(self) -> bool:
        """Whether polling is needless. The system sees neither other NFS clients, nor a folder that is made anew."""
        try:
            return self._inode is not None and os.stat(self._folder).st_ino == self._inode
        except OSError:
            return False

    def close(self) -> None:
        self._observer.stop()


def _is_on_own_disk() -> bool:
    if sys.platform == "darwin":
        import psutil

        return changes.is_on_own_disk((each.mountpoint, each.fstype) for each in psutil.disk_partitions(all=True))
    # Windows' file servers report other clients' writes too.
    return sys.platform == "win32" or changes.is_on_own_disk(changes.linux_mounts())
