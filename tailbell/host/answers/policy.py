"""Which prompts the phone may answer, and under which settings."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .. import agents

REPLY_SUFFIX = "-reply"
_SHORTEST_TOPIC, _FEWEST_DISTINCT, _LONGEST_TOPIC = 20, 8, 64 - len(REPLY_SUFFIX)


def covers(prompt: Event, settings: Settings) -> bool:
    """Whether the phone may answer the prompt.

    Not a subagent's, whose dialog the hook would hold back, nor where it would otherwise be denied unasked.
    """
    is_permission = prompt.type == events.BLOCKED and prompt.kind == events.PERMISSION and not prompt.guess
    can_wait = agents.of(prompt).takes_phone_answers and not (prompt.subagent or prompt.unattended)
    return settings.approve and is_permission and can_wait and prompt.tool in settings.approve_tools


def obstacle(settings: Settings) -> "str | None":
    """Why approval refuses to run, with the fix."""
    if not settings.approve_tools:
        return (
            "TAILBELL_APPROVE_TOOLS is not set. Name the tools, as in: tailbell register --approve --tools Edit,Write"
        )
    problem = topic_problem(settings)
    return problem and f"TAILBELL_APPROVE_TOPIC {problem}. For a new one, run: tailbell register --approve"


def topic_problem(settings: Settings) -> "str | None":
    topic, widely_known = settings.approve_topic, settings.ntfy_topic
    if not topic:
        return "is not set"
    if widely_known in (topic, topic + REPLY_SUFFIX):
        return "is the notification topic, so all who read notifications could approve"
    own_part = topic.replace(widely_known, "")
    if len(own_part) < _SHORTEST_TOPIC or len(set(own_part)) < _FEWEST_DISTINCT:
        return f"could be guessed: it needs {_SHORTEST_TOPIC} random characters of its own"
    return f"is longer than {_LONGEST_TOPIC} characters" if len(topic) > _LONGEST_TOPIC else None
