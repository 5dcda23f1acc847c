"""Claude Code's permission prompts, questions and plans, for the hook that waits at a PermissionRequest."""

from ...common import home
from ...core import offers
from ...core.events import Event
from ...core.offers import Answer, Offer, Part
from .dialog import Dialog, parts_of, parts_of_edit, questions_of, refusal
from .fields import text
from .surroundings import arguments_of, in_claude_panel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.offers import Form
    from .fields import Payload

_QUESTION, _PLAN = "AskUserQuestion", "ExitPlanMode"
_FORMS: "dict[str, dict[str, Form]]" = {
    "Bash": {"command": offers.SUBJECT, "description": offers.REMARK},
    "PowerShell": {"command": offers.SUBJECT, "description": offers.REMARK},
    "Read": {"file_path": offers.SUBJECT},
}
_DESTINATIONS = {
    "session": "this session only",
    "cliArg": "this session only",
    "localSettings": "the project's .claude/settings.local.json",
    "projectSettings": "the project's .claude/settings.json, which others may share",
    "userSettings": "your own settings.json, for every project",
}
# Each type of suggestion that is understood: what it does, and the fields that say to what.
_SUGGESTIONS = {
    "addRules": ("Add the {behavior} rule", {"rules", "behavior"}),
    "removeRules": ("Remove the {behavior} rule", {"rules", "behavior"}),
    "replaceRules": ("Drop all other {behavior} rules, and have", {"rules", "behavior"}),
    "addDirectories": ("Give access to the folder", {"directories"}),
    "removeDirectories": ("End access to the folder", {"directories"}),
    "setMode": ("Set the permission mode to", {"mode"}),
}


def stays_usable(prompt: Event, is_headless: bool) -> bool:
    """Whether a dialog opens for the prompt while a hook waits. Otherwise the hook would hold up the agent."""
    words = arguments_of(prompt.pid)[1:] if prompt.pid else []
    if b"--permission-prompt-tool=stdio" in words or (b"--permission-prompt-tool", b"stdio") in zip(words, words[1:]):
        return True  # an editor or an SDK's host is asked at the same time
    if is_headless or b"-p" in words or b"--print" in words:
        return False
    # In the terminal, a subagent's dialog opens only once all hooks have returned.
    return in_claude_panel() or (home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") == "cli" and not prompt.subagent)


class ClaudeDialog(Dialog):
    def offer(self) -> "Offer | None":
        tool, given = text(self._payload, "tool_name"), self._payload.get("tool_input")
        if not (tool and isinstance(given, dict)):
            return None
        offer = Offer(tool=tool, folder=text(self._payload, "cwd"))
        if tool == _QUESTION:
            questions = questions_of(given, several="multiSelect")
            are_distinct = len({each.text for each in questions}) == len(questions)  # answers go by their text
            parts = parts_of(given, but=("questions",))
            return offer.but(questions=questions, parts=parts) if questions and are_distinct else None
        if tool == _PLAN:
            return offer.but(parts=parts_of(given)) if text(given, "plan") else None
        parts = (
            parts_of_edit(given, "old_string", "new_string") if tool == "Edit" else parts_of(given, _FORMS.get(tool))
        )
        return offer.but(parts=parts, changes=_changes(self._payload.get("permission_suggestions")))

    def decision(self, answer: Answer, labels: "list[list[str]]") -> "Payload":
        given: "Payload" = self._payload.get("tool_input", {})
        decision: "Payload" = {"behavior": "allow"}
        if answer.choice == offers.DENY:
            decision = {"behavior": "deny", "message": refusal(answer)}
        elif answer.choice == offers.ALWAYS:
            decision["updatedPermissions"] = self._payload["permission_suggestions"]
        elif answer.choice == offers.PICK:
            answers = {each["question"]: ", ".join(picked) for each, picked in zip(given["questions"], labels)}
            decision["updatedInput"] = dict(given, answers=answers)
        elif self._payload["tool_name"] == _PLAN:
            decision["updatedInput"] = given  # it ignores a bare "allow"
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _changes(suggestions: object) -> "list[Part]":
    """Every change that the suggestions would make, or none unless all of them are understood."""
    try:
        return [change for each in suggestions for change in _describe(each)] if isinstance(suggestions, list) else []
    except (KeyError, TypeError, ValueError):
        return []


def _describe(suggestion: "Payload") -> "list[Part]":
    """One suggestion's changes in words. Raises for a type, a field or a value that is not known."""
    action, fields = _SUGGESTIONS[suggestion["type"]]
    if set(suggestion) != {"type", "destination", *fields}:
        raise ValueError
    if "rules" in fields:
        objects = list(map(_rule, suggestion["rules"]))
    else:
        objects = suggestion["directories"] if "directories" in fields else [suggestion["mode"]]
    if not (isinstance(objects, list) and objects):
        raise ValueError
    where = _DESTINATIONS[suggestion["destination"]]
    return [Part(label=where, text=action.format_map(suggestion) + " " + each) for each in objects]


def _rule(rule: "dict[str, str]") -> str:
    if not set(rule) <= {"toolName", "ruleContent"}:
        raise ValueError
    tool, content = rule["toolName"], text(rule, "ruleContent")
    return tool + (f"({content})" if content else ", for every use of that tool")
