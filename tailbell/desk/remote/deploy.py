"""Runs a command of the host side on a host, from this machine's own code."""

import base64
import json
import time
import zlib
from typing import NamedTuple

from ...core.errors import TailbellError
from ...core.records import from_json
from ...core.wording import plain
from ...host.setup import library
from .python import RemotePython
from .ssh.routes import Route

_DEADLINE_SECONDS = 120.0
_MAX_OUTPUT_BYTES = 1 << 20

# Unpacks into a temporary folder, so that a dry run or a check leaves nothing behind.
_RUN = """
import base64, io, json, os, sys, tempfile, zlib
package = json.loads(zlib.decompress(base64.b64decode("{package}")).decode())
with tempfile.TemporaryDirectory() as folder:
    for name, text in package["files"].items():
        os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
        with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
            file.write(text)
    sys.path.insert(0, folder)
    os.dup2(1, 2)
    sys.stdin = io.StringIO(package["input"])
    from tailbell.cli import main
    status = main(package["argv"])
    sys.stderr.flush()
    print("\\n" + json.dumps({"status": status}))
"""


class Result(NamedTuple):
    status: int
    lines: list[str]  # safe to print


def run(route: Route, argv: list[str], stdin: str = "") -> Result:
    """Runs `tailbell ARGV` there. Neither `argv` nor `stdin` shows in a process list."""
    package = json.dumps({"files": library.sources(), "argv": argv, "input": stdin})
    output, deadline = b"", time.monotonic() + _DEADLINE_SECONDS
    source = _RUN.replace("{package}", base64.b64encode(zlib.compress(package.encode())).decode())
    with RemotePython(route, source) as remote:
        while (data := remote.read_within(1.0)) != b"":
            output += data or b""
            if time.monotonic() > deadline or len(output) > _MAX_OUTPUT_BYTES:
                raise TailbellError(f"tailbell {argv[0]} did not end there within {_DEADLINE_SECONDS:.0f} s")
        said, mark, end = output.rpartition(b'\n{"status"')
        if not mark:
            cause = (output.decode("utf-8", "replace") + remote.errors()).strip().rpartition("\n")[2]
            raise TailbellError(f"tailbell {argv[0]} broke off there: {plain(cause) or 'the connection ended'}")
    lines = said.decode("utf-8", "replace").splitlines()
    status = 0 if from_json(mark + end) == {"status": 0} else 1
    return Result(status, ["".join(filter(str.isprintable, line)) for line in lines])
