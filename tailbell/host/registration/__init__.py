"""Puts tailbell's hooks into an agent's settings, and takes them out again."""

_OUR_MARKS = (".tailbell/hook.sh", "tailbell.host.hook")


def is_ours(command: str) -> bool:
    """Whether the text holds a command that runs tailbell's hook. The user may have written that too."""
    return any(mark in command for mark in _OUR_MARKS)
