"""Logins that offer a key and never a password, to the host and to every jump host on the way.

Options on ssh's command line do not reach the ssh that it starts for a jump. With nobody to ask, that one would send
empty passwords, which count as failed logins.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ....common import home
from ....core.settings import Settings
from . import config

# Without LogLevel, a config that says QUIET would hide a refusal, and the login would be tried again.
_OPTIONS = (
    "BatchMode=yes",
    "PreferredAuthentications=publickey,gssapi-with-mic",
    "ConnectTimeout=15",
    "LogLevel=ERROR",
)
# For an ssh in a ProxyCommand, which reads no config of ours. A locked key is passed over, as in batch mode.
_ASKPASS = """\
#!/bin/sh
case $1 in "Enter passphrase for "* | "Enter PIN for "* | "Confirm user presence "*) exit 1 ;; esac
: >"$0.asked"
kill "$PPID"
exit 1
"""


class KeyOnly:
    """The command and the environment for such a login."""

    def __init__(self, settings: Settings, alias: str, folder: Path) -> None:
        self._askpass = folder / "askpass"
        self.ssh = config.ssh(settings)
        if config.options(settings, alias).get("proxyjump"):  # a jump's ssh is given the same config file
            includes = (f'Include "{path.as_posix()}"' for path in config.files(settings))
            home.write(str(folder / "config"), os.fsencode("\n".join([*_OPTIONS, *includes, ""])))
            self.ssh = ["ssh", "-F", str(folder / "config")]
        self.ssh += config.as_arguments(*_OPTIONS)
        self.environment = dict(os.environ)
        if sys.platform != "win32":
            home.write(str(self._askpass), _ASKPASS.encode())
            self._askpass.chmod(0o700)
            self.environment |= {"SSH_ASKPASS": str(self._askpass), "SSH_ASKPASS_REQUIRE": "force"}
            self.environment.setdefault("DISPLAY", "none")  # OpenSSH before 8.4 runs no askpass without one

    def was_asked_for_more(self) -> bool:
        """Whether a host on the way wanted more than a key."""
        return self._askpass.with_suffix(".asked").exists()


@contextlib.contextmanager
def prepared(settings: Settings, alias: str) -> Iterator[KeyOnly]:
    home.make_folder(home.ROOT)
    with tempfile.TemporaryDirectory(prefix="login-", dir=home.ROOT) as folder:  # programs may not run in /tmp
        yield KeyOnly(settings, alias, Path(folder))
