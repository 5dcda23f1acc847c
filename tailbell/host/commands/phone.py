"""Set up pushes to a phone, through ntfy or Telegram.

For ntfy it makes a random topic and shows how to subscribe. A HOST with no topic gets this machine's,
so one subscription serves both. For Telegram it asks for a bot's token, which a HOST is given, and
finds your chat with that bot. It then writes the config and sends a test. Run again, it keeps both.

examples:
  tailbell phone
  tailbell phone cluster --android
  tailbell phone --server https://ntfy.example.org
  tailbell phone --telegram
"""

import argparse
from typing import Callable

from ... import channels
from ...channels.ntfy import topics
from ...common import bare_os, home
from ...core import events
from ...core.errors import PassingError, TailbellError, UndeliveredError
from ...core.notices import Notice
from ...core.settings import Settings
from ..setup import phone_setup, telegram_setup
from ..setup.phone_setup import Hint, PhoneDefaults
from . import refuse_hosts

_DISCLOSURE = """\
{}, will see each notice's project, agent, host, kind and
duration, and any message that you give to tailbell ring. Never a prompt, reply, command or preview."""


def configure(parser: argparse.ArgumentParser) -> None:
    phone_setup.configure(parser)
    app = parser.add_mutually_exclusive_group()
    app.add_argument("--android", action="store_true", help="clear pushes that are over, which an iPhone cannot")
    app.add_argument("--telegram", action="store_true", help="use a Telegram bot, not ntfy")


def run(arguments: argparse.Namespace, give_hint: "Callable[[Hint], None] | None" = None) -> int:
    refuse_hosts(arguments.host)
    set_up(arguments, phone_setup.read_defaults(arguments), give_hint or phone_setup.hints_for(arguments))
    return 0


def set_up(arguments: argparse.Namespace, defaults: PhoneDefaults, give_hint: "Callable[[Hint], None]") -> None:
    """Turns the channel on for this machine, and sends a test. Raises TailbellError if that is not delivered."""
    if arguments.telegram:
        settings = _turn_on("telegram", defaults.telegram or telegram_setup.choose(arguments, give_hint))
        print(_DISCLOSURE.format("Telegram, and whoever is in that chat"))
        _send_test("telegram", settings, give_hint)
        print("A test was sent.")
        return

    settings = _turn_on("ntfy", _choose_ntfy(arguments, defaults))
    phone_setup.show_subscription(topics.for_notices(settings).url, settings, give_hint)
    print(_DISCLOSURE.format(f"{phone_setup.server_name(settings)}, and whoever knows the topic"))
    print("Keep the topic as you would a password.")
    if not settings.ntfy_clear:
        print("If no iPhone subscribes, run this again with --android, and pushes that are over will be cleared.")
    _send_test("ntfy", settings, give_hint)
    print("A test was sent. It shows in the app once you have subscribed.")


def _choose_ntfy(arguments: argparse.Namespace, defaults: PhoneDefaults) -> "dict[str, str]":
    settings = home.settings()
    server = phone_setup.choose_server(arguments, settings, defaults)
    known = settings.ntfy_topic or (defaults.topic if defaults.server == server else "")
    topic = known if topics.NAME.match(known) and not arguments.new else phone_setup.new_topic("tailbell-")
    values = {"TAILBELL_NTFY_SERVER": server, "TAILBELL_NTFY_TOPIC": topic}
    inherits_clears = defaults.clears and topic == defaults.topic and not settings.is_set("TAILBELL_NTFY_CLEAR")
    if arguments.android or inherits_clears:
        values["TAILBELL_NTFY_CLEAR"] = "1"
    return values


def _turn_on(channel: str, values: "dict[str, str]") -> Settings:
    return phone_setup.save({"TAILBELL_CHANNELS": ",".join(sorted({*home.settings().channels, channel})), **values})


def _send_test(channel: str, settings: Settings, give_hint: "Callable[[Hint], None]") -> None:
    test = Notice(id=home.new_id(), kind=events.INFO, project="tailbell", host=bare_os.hostname(), text="It works.")
    try:
        channels.deliver_once(channel, settings, test)
    except UndeliveredError as error:
        give_hint(Hint(is_cut_off=isinstance(error, (PassingError, channels.UnansweredError))))
        raise TailbellError(f"the settings are saved, but the test was not delivered: {error}") from None
