"""What `doctor` found, and how it is printed."""

import json
import time
from typing import Callable

from ...common import table
from ...common.bare_os import as_utf8
from ...core.errors import TailbellError
from ...core.records import Record
from ...core.wording import plain

OK, NOTE, BROKEN = "ok", "note", "broken"


class Finding(Record):
    where: str = "local"
    check: str = ""
    state: str = ""
    detail: str = ""
    fix: str = ""


def ok(check: str, detail: str) -> Finding:
    return Finding(check=check, state=OK, detail=as_utf8(detail))


def note(check: str, detail: str, fix: str = "") -> Finding:
    return Finding(check=check, state=NOTE, detail=as_utf8(detail), fix=as_utf8(fix))


def broken(check: str, detail: str, fix: str = "") -> Finding:
    """A link that does not work. Without `fix`, the detail itself says what to do."""
    return Finding(check=check, state=BROKEN, detail=as_utf8(detail), fix=as_utf8(fix))


def timed(check: str, success: str, attempt: "Callable[[], object]") -> Finding:
    started = time.monotonic()
    try:
        attempt()
    except TailbellError as error:
        return broken(check, f"{error} (after {(time.monotonic() - started) * 1000:.0f} ms)")
    return ok(check, f"{success} in {(time.monotonic() - started) * 1000:.0f} ms")


def report(findings: "list[Finding]", as_json: bool, **more: object) -> int:
    """Prints the findings, and returns the exit status."""
    faults = sum(each.state == BROKEN for each in findings)
    if as_json:
        checks = [{name: getattr(each, name) for name in Finding.__annotations__} for each in findings]
        print(json.dumps(dict(more, ok=not faults, checks=checks)))
        return int(faults > 0)
    lines = table.lay_out([(each.state, each.check, each.detail) for each in findings], coloured=0)
    where = None
    for finding, line in zip(findings, lines):
        if finding.where != where:
            print("\n" * (where is not None) + ("This machine" if finding.where == "local" else finding.where))
            where = finding.where
        print(f"  {line}" + (f"\n          fix: {plain(finding.fix)}" if finding.fix else ""))
    print(f"\n{faults} broken." if faults else "\nAll is well.")
    return int(faults > 0)
