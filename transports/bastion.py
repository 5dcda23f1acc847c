"""Reaches a self-hosted ntfy server through an SSH host, with sshtunnel.

Left to itself, sshtunnel would take any host key and listen on every interface.
"""

import base64
import contextlib
import http.client
import logging
import os
import socket
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tailbell.common import programs
from tailbell.core.errors import PassingError, TailbellError
from tailbell.core.settings import Settings
from tailbell.core.wording import plain
from tailbell.desk.remote.ssh import config

try:
    import paramiko
    import sshtunnel
except ImportError:
    raise TailbellError("TAILBELL_NTFY_BASTION needs sshtunnel. Install tailbell[bastion].") from None

_LOOPBACK = "127.0.0.1"
_AGENT_SECONDS = 30.0  # it may ask the person before it signs
_KEY_TYPES = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "ssh-rsa")


@contextlib.contextmanager
def tunnel(settings: Settings) -> Iterator[list[urllib.request.BaseHandler]]:
    """Handlers that connect through the bastion. HTTPS still checks the certificate for the server's own name."""
    server = urllib.parse.urlsplit(settings.ntfy_server)
    far_end = (server.hostname, server.port or (443 if server.scheme == "https" else 80))
    forwarder = _start(_Bastion(settings), far_end)
    try:
        yield [_Through(forwarder.local_bind_port)]
    finally:
        forwarder.stop(force=True)


class _Bastion:
    """The host, as the user's ssh config describes it."""

    def __init__(self, settings: Settings) -> None:
        self.name, self._settings = settings.ntfy_bastion, settings
        self._options = config.options(settings, "ssh://" + self.name)
        self.address, self.user = (self._option("hostname"), int(self._option("port"))), self._option("user")

    def host_keys(self) -> list[Any]:
        """ssh-keygen knows hashed names and patterns."""
        host, port = self.address
        name = self._option("hostkeyalias") or (host if port == 22 else f"[{host}]:{port}")
        files = f"{self._option('userknownhostsfile')} {self._option('globalknownhostsfile')}".split()
        paths = map(os.path.expanduser, files)
        found = (programs.run("ssh-keygen", "-F", name, "-f", path, seconds=10).stdout for path in paths)
        lines = [line.split() for text in found for line in text.decode(errors="replace").splitlines()]
        revoked = {word for line in lines if line[:1] == ["@revoked"] for word in line}
        known = {line[1]: line[2] for line in lines if len(line) > 2 and line[2] not in revoked}
        return [
            paramiko.PKey.from_type_string(kind, base64.b64decode(known[kind])) for kind in _KEY_TYPES if kind in known
        ]

    def login_keys(self) -> list[Any]:
        paths = [Path(self._expand(path)) for path in self._options.get("identityfile", [])]
        read = sshtunnel.SSHTunnelForwarder.read_private_key_file  # None for one with a passphrase
        keys = [read(str(path)) for path in paths if path.is_file()]
        return [*filter(None, keys), *self._agents_keys()]

    def _agents_keys(self) -> list[Any]:
        """The keys of the agent that IdentityAgent names, by its socket or by a variable; else of the usual one."""
        named = self._option("identityagent")
        if named == "none":
            return []
        if named in ("", "SSH_AUTH_SOCK") or sys.platform == "win32":
            return list(paramiko.Agent().get_keys())
        with contextlib.suppress(OSError, paramiko.SSHException):  # ssh too goes on without it
            return list(_AgentAt(self._expand(named)).get_keys())
        return []

    def _expand(self, path: str) -> str:
        return config.expand_tokens(self._settings, "ssh://" + self.name, path)

    def _option(self, name: str) -> str:
        return self._options.get(name, [""])[0]


class _AgentAt(paramiko.agent.AgentSSH):  # type: ignore[misc]
    """An ssh-agent at a given socket. paramiko's own class knows only SSH_AUTH_SOCK."""

    def __init__(self, path: str) -> None:
        super().__init__()
        if sys.platform != "win32":
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(_AGENT_SECONDS)
            connection.connect(path)
            self._connect(connection)


def _start(bastion: _Bastion, far_end: tuple[str | None, int]) -> Any:
    host_keys, login_keys = bastion.host_keys(), bastion.login_keys()
    if not host_keys:
        raise TailbellError(f"the bastion's host key is not in known_hosts. Check it once with: ssh {bastion.name}")
    if not login_keys:
        raise TailbellError("there is no key to log in to the bastion with. Add one with ssh-add, or as IdentityFile.")
    errors = _Errors()
    forwarder = sshtunnel.SSHTunnelForwarder(
        bastion.address,
        ssh_username=bastion.user,
        ssh_host_key=host_keys[0],
        ssh_pkey=login_keys[0],
        ssh_config_file=None,
        allow_agent=False,
        host_pkey_directories=[],
        local_bind_address=(_LOOPBACK, 0),
        remote_bind_address=far_end,
        set_keepalive=30.0,
        logger=errors,
    )
    forwarder.ssh_pkeys = login_keys
    try:
        forwarder.start()
    except (sshtunnel.BaseSSHTunnelForwarderError, EOFError):
        while forwarder._server_list:  # bound but never served, so `stop` would wait on them for good
            forwarder._server_list.pop().server_close()
        forwarder.stop(force=True)
        if "host key" in errors.last:
            raise TailbellError("the bastion's host key is not the one in known_hosts, so it was not used") from None
        if "Could not open connection" in errors.last:
            raise TailbellError("the bastion refused your keys. It must take one with no second factor.") from None
        raise PassingError(f"the bastion could not be reached: {plain(errors.last)}") from None
    return forwarder


class _Errors(logging.Logger):
    """sshtunnel gives its reasons only to a logger."""

    def __init__(self) -> None:
        super().__init__("sshtunnel", logging.ERROR)
        self.last = ""

    def handle(self, record: logging.LogRecord) -> None:
        self.last = record.getMessage()


class _Through(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    def __init__(self, port: int) -> None:
        super().__init__()
        self._port = port

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> http.client.HTTPResponse:
        def connection(host: str, **options: Any) -> Any:
            made = http_class(host, **options)
            made._create_connection = lambda _, timeout, __: socket.create_connection((_LOOPBACK, self._port), timeout)
            return made

        return super().do_open(connection, req, **options)
