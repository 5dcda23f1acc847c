"""Other machines, over SSH or the user's own command. This decides which are followed; each has a keeper."""

import logging
import os

from tailbell.common import bare_os, home
from tailbell.core.errors import TailbellError
from tailbell.desk.listener import lock
from tailbell.desk.lookout import Watch
from tailbell.desk.remote import hosts
from tailbell.desk.remote.hosts import Host
from tailbell.desk.remote.keeper import Keeper
from tailbell.desk.remote.ssh.discovery import Discovery, Resolver
from tailbell.desk.remote.ssh.keeper import Shared, SshKeeper
from tailbell.desk.remote.via import ViaKeeper
from tailbell.desk.transport import DOWN, Desk, LinkGone, LinkStatus

_LONGEST_PAUSE_SECONDS = 60.0
_TROUBLED_PAUSE_SECONDS = 1.0  # a file that could not be read need not change to be read again
_UNKNOWN_HOSTS = "remembered hosts"  # stands in for their names while those cannot be read

log = logging.getLogger(__name__)


def run(desk: Desk) -> None:
    keepers = _Keepers(desk)
    try:
        with desk.lookout.keeping(Watch(keepers.signs)) as watch:
            while not desk.stopping.is_set():
                keepers.update()
                watch.sleep(_TROUBLED_PAUSE_SECONDS if keepers.trouble else _LONGEST_PAUSE_SECONDS)
    finally:
        keepers.close()


class _Keepers:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._resolver = Resolver(desk.settings)
        self._discovery = Discovery(desk.settings, self._resolver)
        self._keepers: dict[str, Keeper] = {}
        self._shared = Shared(self._resolver, is_held_elsewhere=lock.is_listening)
        self._remembered: dict[str, Host] | None = None
        self.trouble = ""  # why the remembered hosts cannot be read

    def signs(self) -> object:
        """What `update` goes by, in a form that is quick to get."""
        settings = self._desk.settings
        named = settings.hosts, settings.host_pattern, settings.ssh_config
        return named, bare_os.read(hosts.FILE), self._resolver.files.stamps(), self._discovery.stamps()

    def update(self) -> None:
        self._resolver.refresh()
        named = filter(hosts.is_alias, [*self._desk.hosts, *self._desk.settings.hosts])
        expected = dict.fromkeys(named, Host()) | self._read_remembered()
        for name, host in expected.items():
            self._keep(name, host)
        found = [name for name in self._discovery.aliases() if name not in expected]  # last, since it may be slow
        for name in found:
            self._keep(name, None)
        for name in self._keepers.keys() - {*expected, *found}:
            self._keepers.pop(name).close()
            self._desk.inbox.put(LinkGone(name))

    def close(self) -> None:
        for keeper in self._keepers.values():
            keeper.close()

    def _keep(self, name: str, host: Host | None) -> None:
        keeper = self._keepers.get(name)
        if keeper and (keeper.host or Host()).via == (host or Host()).via:
            keeper.revise(host)
            return
        if keeper:
            keeper.close()
        if host and host.via:
            self._keepers[name] = ViaKeeper(self._desk, name, host)
        else:
            self._keepers[name] = SshKeeper(self._desk, name, host, self._shared)
        self._keepers[name].start()

    def _read_remembered(self) -> dict[str, Host]:
        """Reads the remembered hosts. While their file is unreadable or its folder away, they stay as they were."""
        trouble = ""
        try:
            remembered = hosts.remembered()
            if remembered or os.path.isdir(home.ROOT):
                self._remembered = remembered
        except (TailbellError, OSError) as error:
            trouble = str(error)
        if trouble != self.trouble:
            self.trouble = trouble
            self._report(trouble)
        return self._remembered or {}

    def _report(self, trouble: str) -> None:
        if not trouble:
            self._desk.inbox.put(LinkGone(_UNKNOWN_HOSTS))
        elif self._remembered is None:
            self._desk.inbox.put(LinkStatus(_UNKNOWN_HOSTS, DOWN, trouble, "tailbell doctor"))
        else:
            log.warning("%s", trouble)
