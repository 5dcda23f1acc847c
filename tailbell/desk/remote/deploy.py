"""Runs a command of the host side on a host, from this machine's own code."""

import base64
import json
import time
import zlib
from collections.abc import Callable
from typing import NamedTuple

from ...core.errors import TailbellError
from ...core.notices import Notice
from ...core.records import from_json
from ...core.wording import plain
from ...host.setup import library
from .python import RemotePython
from .route import Route

_DEADLINE_SECONDS = 120.0
_MAX_OUTPUT_BYTES = 1 << 20

# Unpacks into a temporary folder, so that a dry run or a check leaves nothing behind.
_RUN = """
import base64, importlib, io, json, os, sys, tempfile, zlib
package = json.loads(zlib.decompress(base64.b64decode("{package}")).decode())
with tempfile.TemporaryDirectory() as folder:
    for name, text in package["files"].items():
        os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
        with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
            file.write(text)
    sys.path.insert(0, folder)
    os.dup2(1, 2)
    sys.stderr = open(2, "w", closefd=False)  # the old one may believe that it can still seek
    sys.stdin = io.StringIO(package["input"])
    from tailbell.cli import main
    from tailbell.core.errors import TailbellError
    from tailbell.host.setup import library, users_shell
    end = {"status": 0}
    if package["argv"]:
        users_shell.adopt_agents_folders()
        end["status"] = main(package["argv"])
    end["version"] = library.installed_version() or ""
    if package["ring"] and not end["status"]:
        module, function = package["ring"]
        try:
            end["notice"] = vars(getattr(importlib.import_module(module), function)())
        except TailbellError as error:
            end["status"] = 1
            os.write(1, "{}\\n".format(error).encode("utf-8", "replace"))
    sys.stderr.flush()
    print("\\n" + json.dumps({"end": end}, default=vars), flush=True)
"""


class Result(NamedTuple):
    succeeded: bool
    lines: list[str]  # safe to print
    version: str  # of what is installed there now
    notice: Notice | None

    def print_lines(self, host: str) -> None:
        for line in self.lines:
            print(f"{host}: {line}".rstrip())


def run(route: Route, argv: list[str], stdin: str = "", ring: Callable[[], Notice] | None = None) -> Result:
    """Runs `tailbell ARGV` there, if any is given, and then `ring`, a function of the host side.

    Neither `argv` nor `stdin` shows in a process list.
    """
    function = ring and (ring.__module__, ring.__name__)
    package = json.dumps({"files": library.sources(), "argv": argv, "input": stdin, "ring": function})
    source = _RUN.replace("{package}", base64.b64encode(zlib.compress(package.encode())).decode())
    name = " ".join(["tailbell", *argv[:1]])
    with RemotePython(route, source) as remote:
        output, deadline = b"", time.monotonic() + _DEADLINE_SECONDS
        while (data := remote.read_within(1.0)) != b"":
            output += data or b""
            if time.monotonic() > deadline or len(output) > _MAX_OUTPUT_BYTES:
                raise TailbellError(f"{name} did not end there within {_DEADLINE_SECONDS:.0f} s")
        said, mark, rest = output.rpartition(b'\n{"end": ')
        if not mark:
            cause = output.decode("utf-8", "replace").strip().rpartition("\n")[2] or remote.last_words()
            raise TailbellError(f"{name} broke off there: {plain(cause) or 'the connection ended'}")
    end = from_json(rest) or {}
    lines = ["".join(filter(str.isprintable, line)) for line in said.decode("utf-8", "replace").splitlines()]
    notice = Notice.read(end["notice"]) if isinstance(end.get("notice"), dict) else None
    return Result(end.get("status") == 0, lines, plain(str(end.get("version")), 20), notice)
