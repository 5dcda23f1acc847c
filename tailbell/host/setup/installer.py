"""Sets this machine up to report its agents, and undoes that."""

import contextlib
import os
import shutil
import sys
import time
from typing import Any, Dict

from ... import __version__
from ...common import bare_os, config_file, files, home, versioned_json
from ...common.files import Changes, pretty
from ...core.errors import TailbellError
from .. import agents
from ..agents.base import Agent
from ..recording import markers
from ..registration import is_ours
from ..registration.base import DeclinedError, Registration
from . import detection, library, lock

Memo = Dict[str, Any]  # what `install` knew when it put hooks in a file
RECENT_SECONDS = 24 * 3600


def memos() -> "dict[str, Memo]":
    """The memo of each file that `install` has put hooks in."""
    stored = versioned_json.load(home.MANIFEST)  # perhaps under another locale
    return {os.fsdecode(os.fsencode(bare_os.as_path(path))): memo for path, memo in stored.items()}


def registered() -> "dict[str, str]":
    """The agent for each file that `install` has put hooks in."""
    return {path: memo["agent"] for path, memo in memos().items()}


def awaits_trust(agent: Agent, memo: Memo) -> bool:
    """Whether the user has yet to tell the agent that the hooks, as they are now, may run."""
    marks = agent.trust_marks()
    return not all(marks) or marks == memo.get("outdated_trust")


def install(changes: Changes, names: "list[str]", with_launcher: bool) -> bool:
    """Copies the host side and registers the agents named, or those found. Returns whether each could be."""
    with _alone(changes):
        return _install(changes, names, with_launcher)


def _alone(changes: Changes) -> "contextlib.AbstractContextManager[object]":
    return contextlib.ExitStack() if changes.dry_run else lock.held()


def _install(changes: Changes, names: "list[str]", with_launcher: bool) -> bool:
    installed = library.installed_version()
    if library.is_newer(installed):
        print(f"tailbell {installed} is installed here, which is newer than {__version__}. Nothing was changed.")
        return True
    if library.copy(changes):
        changes.report(f"Copied tailbell {__version__} to {pretty(home.LIBRARY)}")
    if not os.path.lexists(home.CONFIG):
        changes.write(home.CONFIG, config_file.template())
        changes.report(f"Wrote the settings, all commented out, to {pretty(home.CONFIG)}")
    launcher = library.add_launcher(changes) if with_launcher else None
    if launcher:
        changes.report(launcher)

    chosen = [agents.load(name) for name in names] or list(filter(detection.is_present, agents.load_all()))
    if not chosen:
        print("Found no agent here. Once there is one, run tailbell install again.")
    results = [register(changes, agent, agent.registration()) for agent in chosen]
    return all(results)


def register(changes: Changes, agent: Agent, registration: Registration) -> bool:
    entries = memos()
    memo = dict(entries.get(registration.path, {}), agent=agent.name)
    trust_before, had_hooks = agent.trust_marks(), is_ours(bare_os.read(registration.path).decode("latin-1"))
    try:
        change = registration.add(changes, memo)
    except DeclinedError as error:
        print(f"{agent.label}: {error}. To ring through tailbell too, have it run: tailbell hook {agent.name}")
        return True
    except TailbellError as error:
        print(f"tailbell: {agent.label}: {error}", file=sys.stderr)
        return False
    if change:
        # These may have begun without hooks, which `doctor` must not hold against the agent.
        recent = time.time() - RECENT_SECONDS
        memo["under_way"] = sorted(path for path, written in detection.sessions(agent).items() if written > recent)
        if had_hooks and any(trust_before):
            memo["outdated_trust"] = trust_before
    if not changes.dry_run:
        entries[registration.path] = memo
        versioned_json.save(home.MANIFEST, entries)
    changes.report(f"{agent.label}: {change or 'already set up'}")
    for line in agent.obstacles() or _advice(agent, memo, has_changed=bool(change)):
        print(f"  {line}")
    return True


def _advice(agent: Agent, memo: Memo, has_changed: bool) -> "list[str]":
    if not awaits_trust(agent, memo):
        return [agent.advice] if has_changed and agent.advice else []
    asks_again = "The hooks have changed, so it will ask you to trust them again. " if "outdated_trust" in memo else ""
    return [asks_again + agent.advice]


def uninstall(changes: Changes) -> bool:
    """Undoes `install`. Returns whether every hook could be removed; if not, the files that they run stay."""
    with _alone(changes):
        return _uninstall(changes)


def _uninstall(changes: Changes) -> bool:
    entries = memos()
    clean = True
    for agent in agents.load_all():
        registration = agent.registration()
        # Also where an earlier install, with other variables set, put them.
        for path in {registration.path, *(path for path in entries if entries[path]["agent"] == agent.name)}:
            registration.path = path
            try:
                change = registration.remove(changes, entries.get(path, {}))
            except (TailbellError, OSError) as error:
                print(f"tailbell: {agent.label}: {error}. Its hooks are still there.", file=sys.stderr)
                clean = False
                continue
            if change:
                changes.report(f"{agent.label}: {change}")
    if not changes.dry_run:
        _remove_made_folders(entries)
    if clean:
        _remove_files(changes)
    return clean


def _remove_made_folders(entries: "dict[str, Memo]") -> None:
    """Removes the folders that were made for hooks, innermost first: two agents may share an outer one."""
    made = {folder for memo in entries.values() for folder in memo.get("made_folders", ())}
    for folder in sorted(made, key=len, reverse=True):
        with contextlib.suppress(OSError):  # the agent has moved in since
            os.rmdir(bare_os.as_path(folder))


def _remove_files(changes: Changes) -> None:
    if library.remove_launcher(changes):
        changes.report(f"Removed {pretty(library.LAUNCHER)}")
    was_installed = os.path.isdir(home.LIBRARY)
    # Couriers and watchers end when their markers go.
    for folder in (*markers.FOLDERS, home.LIBRARY, library.SPARE, home.JOURNAL, home.DESKS, home.OUTBOX, home.MAILBOX):
        shutil.rmtree(folder, ignore_errors=True)
    for path in (
        home.HOOK_SCRIPT,
        home.INTERPRETER,
        home.NO_PYTHON,
        home.NODE,
        home.MANIFEST,
        home.KEY,
        home.FAULTS,
        home.MUTE,
    ):
        changes.remove(path)
    if files.read_text(home.CONFIG) == config_file.template():
        changes.remove(home.CONFIG)
    changes.report(f"Removed tailbell's files from {pretty(home.ROOT)}" if was_installed else "It was not installed.")
    if os.path.exists(home.CONFIG):
        print(f"Kept your settings in {pretty(home.CONFIG)}")
