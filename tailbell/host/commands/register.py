"""Answer an agent's prompts from the desktop, or from the phone.

--answer lets banners and `tailbell inbox` allow, deny or choose for Claude Code and OpenCode, over
the link that is already there.

--approve puts Allow and Deny buttons on the phone, for Claude Code's permission prompts. The push
names the tool and not what it would do, so list only tools that you would allow unseen.

examples:
  tailbell register --answer
  tailbell register --answer cluster
  tailbell register --no-answer cluster
  tailbell register --approve cluster --tools Edit,Write
  tailbell register --no-approve
"""

import argparse
from typing import Callable

from ...common import home
from ...common.files import Changes
from ...core.errors import TailbellError, UndeliveredError
from ...core.settings import Settings
from .. import agents
from ..agents.fields import as_code
from ..answers import buttons, policy
from ..setup import detection, installer, phone_setup
from . import refuse_hosts

_WHAT_ANSWERING_MEANS = """\
Answering from the desktop is on. Answer on a banner, or run on your own computer: tailbell inbox
While a prompt is open, all that it asks (the command, edit, plan or question) lies in ~/.tailbell,
  and travels to your own computer over your link. It goes to no phone, chat or third party.
A short request shows on its banner, and so stays in the system's own notification history.
Whoever can write ~/.tailbell or run programs as you, on either machine, can answer too.
  That includes an agent that may do either without asking."""


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--answer", action="store_true", help="turn on answering from the desktop")
    choice.add_argument("--no-answer", action="store_true", help="turn it off")
    choice.add_argument("--approve", action="store_true", help="turn on approval from the phone")
    choice.add_argument("--no-approve", action="store_true", help="turn it off")
    parser.add_argument("--tools", metavar="NAME,...", help="what the phone may approve; sets TAILBELL_APPROVE_TOOLS")
    phone_setup.configure(parser)


def run(arguments: argparse.Namespace, give_hint: "Callable[[phone_setup.Hint], None] | None" = None) -> int:
    refuse_hosts(arguments.host)
    check_options(arguments)
    if arguments.answer or arguments.no_answer:
        return _switch_answering(arguments.answer)
    return _switch_approval(arguments, give_hint or phone_setup.hints_for(arguments))


def check_options(arguments: argparse.Namespace) -> None:
    if (arguments.answer or arguments.no_answer) and (arguments.tools or arguments.server or arguments.new):
        raise TailbellError("--tools, --server and --new are for the phone, and go with --approve")


def _switch_answering(is_on: bool) -> int:
    able = [agent for agent in agents.load_all() if agent.takes_answers]
    registered = installer.registered().values()
    chosen = [agent for agent in able if agent.name in registered]
    if is_on and not chosen:
        chosen = list(filter(detection.is_present, able))
    if is_on and not chosen:
        labels = " or ".join(agent.label for agent in able)
        raise TailbellError(f"found no agent here whose prompts can be answered. That takes {labels}.")
    phone_setup.save({"TAILBELL_ANSWER": str(int(is_on))})
    if chosen and not installer.install(Changes(), [agent.name for agent in chosen], with_launcher=False):
        return 1
    print(_WHAT_ANSWERING_MEANS if is_on else "Answering from the desktop is off.")
    return 0


def _switch_approval(arguments: argparse.Namespace, give_hint: "Callable[[phone_setup.Hint], None]") -> int:
    values = _settings_to_approve(arguments) if arguments.approve else {"TAILBELL_APPROVE": "0"}
    settings = phone_setup.save(values)
    names = [agent.name for agent in agents.load_all() if agent.takes_phone_answers]
    names = [name for name in names if arguments.approve or name in installer.registered().values()]
    if names and not installer.install(Changes(), names, with_launcher=False):
        return 1
    if not arguments.approve:
        return 0
    phone_setup.show_subscription(buttons.topic(settings).url, settings, give_hint)
    print(f"Whoever can read that topic can approve {', '.join(settings.approve_tools)}.")
    if settings.phone_delay >= settings.approve_ttl:
        print("No buttons will come until TAILBELL_APPROVE_TTL is longer than TAILBELL_PHONE_DELAY.")
    try:
        print(_readers(settings))
        _try_a_button(settings)
    except UndeliveredError as error:
        raise TailbellError(f"the hook is registered, but the buttons will not work yet: {error}") from None
    return 0


def _settings_to_approve(arguments: argparse.Namespace) -> "dict[str, str]":
    settings = home.settings()
    tools = arguments.tools.replace(",", " ").split() if arguments.tools else settings.approve_tools
    if not tools:
        raise TailbellError(
            "name the tools that the phone may approve, as in --tools Edit,Write, or set TAILBELL_APPROVE_TOOLS"
        )
    for tool in tools:
        if any(tool in agent.question_tools for agent in agents.load_all()):
            raise TailbellError(f"{tool} cannot be answered with Allow or Deny. Leave it out.")
        if not as_code(tool):
            raise TailbellError(f"{tool!r} is not a tool's name. Give each in full, such as Bash or mcp__docs__search.")
    problem = policy.topic_problem(settings)
    if problem and settings.approve_topic:
        print(f"TAILBELL_APPROVE_TOPIC {problem}. Making a new one.")
    is_new = problem or arguments.new
    return {
        "TAILBELL_NTFY_SERVER": phone_setup.choose_server(arguments, settings, phone_setup.read_defaults(arguments)),
        "TAILBELL_APPROVE": "1",
        "TAILBELL_APPROVE_TOOLS": ",".join(tools),
        "TAILBELL_APPROVE_TOPIC": phone_setup.new_topic("approve-") if is_new else settings.approve_topic,
    }


def _readers(settings: Settings) -> str:
    server = phone_setup.server_name(settings)
    is_open = buttons.topic(settings, anonymous=True).is_readable()
    readers = ["anyone who learns its name" if is_open else "the accounts that have access to it", "whoever runs it"]
    if settings.ntfy_server.startswith("http:"):
        readers.append("anyone on the network between, since this is not HTTPS")
    return f"On {server} that is " + ", and ".join(readers) + "."


def _try_a_button(settings: Settings) -> None:
    replies = buttons.topic(settings, policy.REPLY_SUFFIX)
    if not replies.is_readable():
        raise UndeliveredError(
            "this machine may not read the reply topic. Set TAILBELL_APPROVE_TOKEN to a token that may."
        )
    buttons.topic(settings).publish(title="tailbell", message="Requests for approval will come here.")
    try:
        buttons.topic(settings, policy.REPLY_SUFFIX, anonymous=True).publish(message="test")
    except UndeliveredError:
        raise UndeliveredError(
            "buttons carry no token, so anyone must be able to write to the reply topic. "
            "On the server, run: ntfy access everyone 'approve-*-reply' write-only"
        ) from None
