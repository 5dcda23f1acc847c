"""Sets this machine up to report its agents, and undoes that."""

import contextlib
import glob
import os
import shutil
import sys

from ... import __version__
from ...common import config_file, files, home, versioned_json
from ...common.files import Changes, pretty
from ...core.errors import TailbellError
from .. import agents
from ..agents.base import Agent
from ..recording import markers
from ..registration.base import DeclinedError, Registration
from . import library


def is_present(agent: Agent) -> bool:
    """By its files as well as on PATH, which is bare over SSH."""
    patterns = (glob.escape(path).replace("[*]", "*") for path in agent.traces())
    return any(map(glob.glob, patterns)) or shutil.which(agent.name) is not None


def registered() -> "dict[str, str]":
    """The agent for each file that `install` has put hooks in."""
    return {path: entry["agent"] for path, entry in versioned_json.load(home.MANIFEST).items()}


def install(changes: Changes, names: "list[str]", with_launcher: bool) -> bool:
    """Returns whether every agent could be registered."""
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

    chosen = [agents.load(name) for name in names] or list(filter(is_present, agents.load_all()))
    if not chosen:
        print("Found no agent here. Once there is one, run tailbell install again.")
    results = [register(changes, agent, agent.registration()) for agent in chosen]
    return all(results)


def register(changes: Changes, agent: Agent, registration: Registration) -> bool:
    entries = versioned_json.load(home.MANIFEST)
    memo = dict(entries.get(registration.path, {}), agent=agent.name)
    try:
        change = registration.add(changes, memo)
    except DeclinedError as error:
        print(f"{agent.label}: {error}. To ring through tailbell too, have it run: tailbell hook {agent.name}")
        return True
    except TailbellError as error:
        print(f"tailbell: {agent.label}: {error}", file=sys.stderr)
        return False
    if not changes.dry_run:
        versioned_json.save(home.MANIFEST, dict(entries, **{registration.path: memo}))
    changes.report(f"{agent.label}: {change or 'already set up'}")
    for line in agent.obstacles() or filter(None, [change and agent.advice]):
        print(f"  {line}")
    return True


def uninstall(changes: Changes) -> bool:
    """Returns whether every hook could be removed. If not, the files that they run stay too."""
    entries = versioned_json.load(home.MANIFEST)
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
    if clean:
        _remove_files(changes)
    return clean


def _remove_files(changes: Changes) -> None:
    if library.remove_launcher(changes):
        changes.report(f"Removed {pretty(library.LAUNCHER)}")
    was_installed = os.path.isdir(home.LIBRARY)
    # Couriers and watchers end when their markers go.
    for folder in (*markers.FOLDERS, home.LIBRARY, library.SPARE, home.JOURNAL, home.DESKS):
        shutil.rmtree(folder, ignore_errors=True)
    for path in (home.HOOK_SCRIPT, home.INTERPRETER, home.NODE, home.MANIFEST, home.KEY, home.FAULTS, home.MUTE):
        changes.remove(path)
    if files.read_text(home.CONFIG) == config_file.template():
        changes.remove(home.CONFIG)
    with contextlib.suppress(OSError):
        os.rmdir(home.ROOT)
    changes.report(f"Removed tailbell's files from {pretty(home.ROOT)}" if was_installed else "It was not installed.")
    if os.path.exists(home.CONFIG):
        print(f"Kept your settings in {pretty(home.CONFIG)}")
