"""Tells the ways of running `codex` apart, and finds the one that handed a session to the daemon."""

from ...core.events import Event
from . import clients

_OPTIONS_WITH_VALUES = (
    b"-a --ask-for-approval -C --cd -c --config -i --image -m --model -p --profile -s --sandbox"
    b" --add-dir --disable --enable --env --local-provider --remote"
).split()


def is_headless(arguments: "list[bytes]") -> bool:
    """Whether a command line is that of `codex exec` or `codex review`. A profile may have such a name too."""
    words = (word for before, word in zip(arguments, arguments[1:]) if before not in _OPTIONS_WITH_VALUES)
    return next((word for word in words if not word.startswith(b"-")), b"") in (b"exec", b"e", b"review")


def find(event: Event) -> clients.Client:
    pids = [pid for pid, arguments in clients.running("codex", "CODEX_HOME").items() if _uses_daemon(arguments)]
    return clients.Client(pid=clients.typed_in_last(pids, event, made_at=_creation_time(event.session)))


def _uses_daemon(arguments: "list[bytes]") -> bool:
    return not (is_headless(arguments) or b"--no-daemon" in arguments or b"app-server" in arguments)


def _creation_time(session: str) -> float:
    """A session's id is a UUID of version 7, which begins with its time in milliseconds."""
    try:
        return int(session.replace("-", "")[:12], 16) / 1000
    except ValueError:
        return 0.0
