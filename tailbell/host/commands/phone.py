"""Set up pushes to a phone through ntfy.

Makes a random topic, writes the config, shows how to subscribe, and sends a test. Run again, it
keeps the topic. A HOST with no topic gets this machine's, so one subscription serves both.

examples:
  tailbell phone
  tailbell phone cluster
  tailbell phone --server https://ntfy.example.org
"""

import argparse
from typing import Callable

from ... import channels
from ...channels.ntfy import topics
from ...common import bare_os, home
from ...core import events
from ...core.errors import TailbellError, UndeliveredError
from ...core.notices import Notice
from ..setup import phone_setup
from ..setup.phone_setup import configure
from . import refuse_hosts

__all__ = ["configure", "run"]

_DISCLOSURE = """\
{server}, and whoever knows the topic, will see each notice's project, agent, host, kind and
duration, and any message that you give to tailbell ring. Never a prompt, reply, command or preview.
Keep the topic as you would a password."""


def run(arguments: argparse.Namespace, say: "Callable[[str], None]" = print) -> int:
    refuse_hosts(arguments.host)
    settings, offer = home.settings(), phone_setup.read_offer(arguments)
    server = phone_setup.choose_server(arguments, settings, offer)
    known = settings.ntfy_topic or (offer.topic if offer.server == server else "")
    topic = known if topics.NAME.match(known) and not arguments.new else phone_setup.new_topic("tailbell-")
    names = ",".join(sorted({*settings.channels, "ntfy"}))
    settings = phone_setup.save(
        {"TAILBELL_CHANNELS": names, "TAILBELL_NTFY_SERVER": server, "TAILBELL_NTFY_TOPIC": topic}
    )

    say(phone_setup.SUBSCRIBE + topics.for_notices(settings).url)
    print(_DISCLOSURE.format(server=phone_setup.server_name(settings)))
    test = Notice(id=home.new_id(), kind=events.INFO, project="tailbell", host=bare_os.hostname(), text="It works.")
    try:
        channels.deliver_once("ntfy", settings, test)
    except UndeliveredError as error:
        raise TailbellError(f"the settings are saved, but the test was not delivered: {error}") from None
    print("A test was sent. It shows in the app once you have subscribed.")
    return 0
