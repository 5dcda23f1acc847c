"""The checks of the agent's side: from an agent's settings to the journal and the channels."""

import functools
import os
import shutil
import stat
import time
from typing import Iterator

from ... import __version__, channels
from ...common import fault_log, files, home, pythons
from ...common.files import pretty
from ...core.notices import Notice
from ...core.settings import ALL, Problem, Settings, closest_name
from ...core.wording import plain
from ..answers import policy
from ..setup import library
from . import agent_checks, trial
from .findings import BROKEN, NOTE, Finding, broken, note, ok, timed

_RECENT_SECONDS = 24 * 3600


def check(settings: Settings, install: str) -> "Iterator[Finding]":
    """Yields what it finds. `install` is the command by which the reader sets this machine up."""
    problems = config_problems(settings)
    yield from (broken("config", problem, f"edit {pretty(home.CONFIG)}") for problem in problems)
    if not problems:
        yield ok("config", pretty(home.CONFIG) if os.path.exists(home.CONFIG) else "all defaults")
    if settings.mute:
        yield note("mute", "TAILBELL_MUTE is set, so agents that see it ring nothing", "unset it")

    recent = fault_log.since(time.time() - _RECENT_SECONDS)  # before the probe adds to them
    installed = _check_files(install)
    yield installed
    if installed.state != BROKEN:
        interpreter = _check_interpreter(install)
        yield interpreter
        if interpreter.state != BROKEN:
            yield _check_journal(install)
    yield from _check_other_pythons()
    yield from agent_checks.check(install)
    yield from _check_faults(recent)
    for name in settings.channels:
        reason = channels.load(name, settings, trial.probe_event()).check()
        yield _as_fault(name, broken(name, reason)) if reason else ok(name, "set up")
    if settings.approve:
        obstacle = policy.obstacle(settings)
        yield broken("approval", obstacle) if obstacle else ok("approval", ", ".join(settings.approve_tools))


def test_channels(settings: Settings, notice: Notice) -> "Iterator[Finding]":
    for name in settings.channels:
        deliver = functools.partial(channels.deliver_once, name, settings, notice)
        yield _as_fault(name, timed(f"test {name}", "accepted", deliver))


def _as_fault(channel: str, finding: Finding) -> Finding:
    """Makes a note of a terminal channel's fault. Over SSH this command has no terminal, though an agent has."""
    is_unsure = finding.state == BROKEN and channel not in channels.THIRD_PARTIES
    return finding.but(state=NOTE) if is_unsure else finding


def config_problems(settings: Settings) -> "list[str]":
    def with_suggestion(problem: Problem) -> str:
        is_unknown = not problem.is_malformed and problem.name not in ALL
        meant = closest_name(problem.name) if is_unknown else ""
        return f"{problem}. Did you mean {meant}?" if meant else str(problem)

    return [with_suggestion(problem) for problem in settings.problems]


def _check_files(install: str) -> Finding:
    version = library.installed_version()
    if version is None or not os.path.exists(home.HOOK_SCRIPT):
        return broken("files", f"tailbell is not installed in {pretty(home.ROOT)}", install)
    if os.name == "posix" and stat.S_IMODE(os.stat(home.ROOT).st_mode) & 0o077:
        return broken("files", f"other users can look into {pretty(home.ROOT)}", f"chmod 700 {pretty(home.ROOT)}")
    if library.is_newer(version):
        return note("files", f"tailbell {version}, newer than the {__version__} that checks it", "upgrade that one")
    if version != __version__:
        return note("files", f"tailbell {version}, older than {__version__}", install)
    return ok("files", f"tailbell {version} in {pretty(home.LIBRARY)}")


def _check_interpreter(install: str) -> Finding:
    recorded = library.recorded_python()
    if library.starts(recorded):
        return ok("python", recorded)
    if os.access(recorded, os.X_OK):
        return broken("python", f"{recorded} does not start by itself", install)
    gone = f"{recorded or 'the recorded interpreter'} is gone"
    fallback = next(filter(None, map(shutil.which, pythons.PYTHONS)), None)
    return note("python", f"{gone}; hooks use {fallback}", install) if fallback else broken("python", gone, install)


def _check_other_pythons() -> "Iterator[Finding]":
    """Names a container or node that shares this home, and in which a hook has lately found no Python."""
    text = files.read_text(home.NO_PYTHON)
    if text is not None and time.time() - os.path.getmtime(home.NO_PYTHON) < _RECENT_SECONDS:
        detail = f"hooks found no Python in {plain(text) or 'a container'}, so its agents ring nothing"
        yield broken("container", detail, f"add python3 there, then: rm {pretty(home.NO_PYTHON)}")


def _check_journal(install: str) -> Finding:
    finding = timed("journal", "the hook ran and was read back", trial.probe)
    if finding.state == BROKEN:
        finding.fix = f"see that {pretty(home.JOURNAL)} is writable and its disk or quota not full; then {install}"
    return finding


def _check_faults(recent: "list[fault_log.Fault]") -> "Iterator[Finding]":
    if not recent:
        yield ok("failures", "none in the last day")
    for part in sorted({fault.part for fault in recent}):
        own = [fault for fault in recent if fault.part == part]
        when = time.strftime("%H:%M", time.localtime(own[-1].time))
        detail = f"{part}: {len(own)} in the last day, the latest at {when} on {own[-1].host}: {own[-1].message}"
        yield broken("failures", detail, f"mend the cause, then clear the log: rm {pretty(home.FAULTS)}")
