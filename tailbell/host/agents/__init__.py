"""Finds an agent's adapter by name. Each is the `AGENT` of a module here: a table of hooks, and its quirks.

Nothing outside this folder knows an agent by name: it asks the adapter.
"""

from ...core.errors import TailbellError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import Origin
    from .base import Agent

# Those that `install` can register with.
NAMES = (
    "claude",
    "codex",
    "gemini",
    "qwen",
    "copilot",
    "opencode",
    "pi",
    "kimi",
    "kilo",
    "vibe",
    "grok",
    "cline",
    "cursor",
    "aider",
)


def load(name: str) -> "Agent":
    """Imports only that adapter, since the hook pays for every import."""
    if name != "generic" and name not in NAMES:
        raise TailbellError(f"no agent is called {name[:40]!r}; choose from {', '.join(NAMES)} or generic")
    agent: "Agent" = __import__(f"{__name__}.{name}", fromlist=["AGENT"]).AGENT
    return agent


def load_all() -> "list[Agent]":
    return [load(name) for name in NAMES]


def of(origin: "Origin") -> "Agent":
    """The adapter behind an event or a notice. Scripts, jobs and other tools count as generic."""
    return load(origin.agent if origin.agent in NAMES else "generic")
