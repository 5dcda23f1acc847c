"""A real sshd on loopback, whose logins land in a scratch machine."""

import os
import subprocess
from pathlib import Path

from tests.rigs import programs
from tests.rigs.waiting import free_port, until


class Sshd:
    def __init__(self, folder, host, *options):
        """`options` are lines for sshd_config, which win over the defaults."""
        self.folder, self.host, self.port = Path(folder), host, free_port()
        self.folder.mkdir(parents=True)
        sshd = programs.debian("sshd", "openssh-server", "openssh-client")
        keygen = programs.debian("ssh-keygen", "openssh-client")
        for key in ("host_key", "key"):
            host.execute(keygen, "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        environment = " ".join(f'"{name}={value}"' for name, value in host.env.items() if name != "LANG")
        defaults = f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self.folder}/host_key
            PidFile none
            AuthorizedKeysFile {self.folder}/key.pub
            StrictModes no
            UsePAM no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            LogLevel VERBOSE
            SetEnv {environment}
        """
        (self.folder / "config").write_text("\n".join([*options, defaults]))
        self._log = self.folder / "log"
        self._log.touch()
        self.process = host.start(sshd, "-D", "-f", self.folder / "config", "-E", self._log)
        until(lambda: "Server listening" in self.log(), what=self.log)

    def log(self):
        return self._log.read_text()

    def connections(self):
        return self.log().count("Connection from")

    def sessions(self):
        return self.log().count("Starting session")

    def introduce(self, laptop, alias="cluster", *options, shares=True):
        """Adds this host to the laptop's ssh config."""
        laptop.provide(programs.debian("ssh", "openssh-client"))
        sharing = ["ControlMaster auto", f"ControlPath {laptop.root}/%C"] if shares else []
        lines = [
            *options,
            *sharing,
            "HostName 127.0.0.1",
            f"Port {self.port}",
            f"IdentityFile {self.folder}/key",
            "IdentitiesOnly yes",
            "IdentityAgent none",
            "ProxyCommand none",
            "StrictHostKeyChecking no",
            "UserKnownHostsFile /dev/null",
            "GlobalKnownHostsFile /dev/null",
            "LogLevel ERROR",
        ]
        block = f"Host {alias}\n" + "".join(f"  {line}\n" for line in lines)
        laptop.ssh_config.write_text(block + laptop.ssh_config.read_text())
        return self


def control_path(laptop, alias):
    lines = laptop.execute("ssh", "-F", laptop.ssh_config, "-G", alias).stdout.splitlines()
    return next(Path(line.split(" ", 1)[1]) for line in lines if line.startswith("controlpath "))


def log_in(laptop, alias="cluster", **options):
    """The user's own connection, which is the master. Returns its process."""
    path = control_path(laptop, alias)
    path.unlink(missing_ok=True)
    master = laptop.start("ssh", "-F", laptop.ssh_config, "-N", alias, stderr=subprocess.DEVNULL, **options)
    until(path.exists)
    return master
