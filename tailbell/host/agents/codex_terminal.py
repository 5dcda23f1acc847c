"""Finds the terminal of a session that runs in Codex's shared daemon.

Hooks are the daemon's children, with the variables of whichever terminal started it. Nothing says whose session a
hook is for. But a session's first hook comes as the person presses Enter, so it is the `codex` that has just had a key.
"""

import time

from ...common import bare_os, home
from ...core.events import Event
from ...core.place import VARIABLES
from ...core.records import from_json, to_json
from .. import identity
from ..recording import markers
from .fields import nested
from .surroundings import arguments_of

_MUTE = "TAILBELL_MUTE"
_OWN_VARIABLES = (*VARIABLES, _MUTE)
_OPTIONS_WITH_VALUES = (
    b"-a --ask-for-approval -C --cd -c --config -i --image -m --model -p --profile -s --sandbox"
    b" --add-dir --disable --enable --env --local-provider --remote"
).split()
_RECENT_SECONDS = 20
_TICKS_PER_SECOND = 100


def is_headless(arguments: "list[bytes]") -> bool:
    """Whether a command line is that of `codex exec` or `codex review`. A profile may have such a name too."""
    words = (word for before, word in zip(arguments, arguments[1:]) if before not in _OPTIONS_WITH_VALUES)
    return next((word for word in words if not word.startswith(b"-")), b"") in (b"exec", b"e", b"review")


def adopt_variables(event: Event, has_just_been_typed: bool) -> int:
    """Gives this process the variables of the session's own terminal for the daemon's. Returns its `codex`, or 0."""
    marker = markers.terminal(event)
    known = from_json(bare_os.read(marker)) or {}
    pid = known["pid"] if isinstance(known.get("pid"), int) else 0
    variables = nested(known, "variables")
    if has_just_been_typed and not (pid and bare_os.is_alive(pid)):
        from ...common import processes

        found = _typed_in_last(event)
        if found:
            pid, environment = found, processes.environment(found)
            variables = {name: environment[name] for name in _OWN_VARIABLES if name in environment}
            home.write(marker, to_json({"pid": pid, "variables": variables}).encode())
    for name in _OWN_VARIABLES:
        home.ENVIRON.pop(name, None)
    home.ENVIRON.update(variables)
    return pid


def _typed_in_last(event: Event) -> int:
    """Among those that had a key just now: one in the session's folder, that ran when the session was made."""
    from ...common import processes

    ranked, made_at = [], _creation_time(event.session)
    for pid in processes.named("codex"):
        terminal, environment = processes.terminal(pid), processes.environment(pid)
        shares_daemon = all(environment.get(name) == home.ENVIRON.get(name) for name in ("HOME", "CODEX_HOME"))
        arguments = arguments_of(pid)
        is_client = not (is_headless(arguments) or b"--no-daemon" in arguments or b"app-server" in arguments)
        if terminal and shares_daemon and is_client:
            typed_at = bare_os.native.stat(terminal).st_atime
            born_at = time.time() - identity.uptime() + identity.birth_of(pid) / _TICKS_PER_SECOND
            is_in_folder = f"{environment.get('PWD')}/".startswith(event.folder + "/")
            if time.time() - typed_at < _RECENT_SECONDS:
                could_have_made_it = born_at if born_at <= made_at else 0.0
                period = typed_at // processes.KEY_PERIOD_SECONDS
                ranked.append((period, is_in_folder, could_have_made_it, typed_at, pid))
    return max(ranked)[-1] if ranked else 0


def _creation_time(session: str) -> float:
    """A session's id is a UUID of version 7, which begins with its time in milliseconds."""
    try:
        return int(session.replace("-", "")[:12], 16) / 1000
    except ValueError:
        return 0.0
