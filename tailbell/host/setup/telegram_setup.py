"""Finds a Telegram bot's token and the person's chat with it, for `phone --telegram`."""

import argparse
import contextlib
import getpass
import sys
import time
from typing import Callable

from ...channels import UnansweredError
from ...channels.telegram import Bot, field_of
from ...channels.web import address_problem
from ...common import home
from ...core.errors import PassingError, TailbellError
from ...core.settings import Settings
from ...core.wording import plain
from .phone_setup import Hint, new_topic, refuse_slips

_WAIT_SECONDS = 300.0
_SHORTEST_PAUSE_SECONDS = 2.0
_ASK = "In Telegram, send /newbot to @BotFather. Paste the token that it gives you{}: "


def choose(arguments: argparse.Namespace, give_hint: "Callable[[Hint], None]") -> "dict[str, str]":
    """Returns the channel's three settings. It asks the person for those that are missing, or with --new for all."""
    known = home.settings()
    refuse_slips("telegram", arguments, known)
    server = arguments.server or known.telegram_server
    problem = address_problem("--server" if arguments.server else "TAILBELL_TELEGRAM_SERVER", server)
    if problem:
        raise TailbellError(problem)
    token = _ask_for_token(known.telegram_token) if arguments.new or not known.telegram_token else known.telegram_token
    values = {"TAILBELL_TELEGRAM_SERVER": server, "TAILBELL_TELEGRAM_TOKEN": token}
    settings = Settings(home.config_text(), {**home.ENVIRON, **values})
    chat = "" if arguments.new else known.telegram_chat
    return {**values, "TAILBELL_TELEGRAM_CHAT": chat or _find_chat(settings, give_hint)}


def _ask_for_token(known: str) -> str:
    """Reads it from the terminal or from stdin, since a node's other users can read a command's arguments."""
    question = _ASK.format(", or press Enter to keep this bot" if known else "")
    token = ""
    with contextlib.suppress(EOFError):
        token = getpass.getpass(question) if sys.stdin.isatty() else sys.stdin.readline(1000)
    token = token.strip("\ufeff \t\r\n") or known
    if not token:
        raise TailbellError("no token was given. In Telegram, send /newbot to @BotFather to get one.")
    return token


def _find_chat(settings: Settings, give_hint: "Callable[[Hint], None]") -> str:
    """Waits for a message with a new secret in it. Anyone can write to a bot, so no other message counts."""
    bot, secret = Bot(settings), new_topic("")
    name = plain(str(field_of(bot.call("getMe"), "username")))
    address = f"https://t.me/{name}?start={secret}"
    print(f"Open this on your phone, and press Start: {address}")
    give_hint(Hint(address=address))
    print(f"For a group or a channel, add the bot to it, and send this there: /start@{name} {secret}", flush=True)

    offset, deadline = 0, time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        update = _next_update(bot, offset, int(settings.http_timeout / 2))
        message = field_of(update, "message") or field_of(update, "channel_post")
        if secret in str(field_of(message, "text")):
            chat = field_of(message, "chat")
            print(f"Found the chat: {plain(str(field_of(chat, 'title') or field_of(chat, 'first_name')))}")
            return str(field_of(chat, "id"))
        if isinstance(field_of(update, "update_id"), int):
            offset = field_of(update, "update_id") + 1
    raise TailbellError(f"that message did not come within {_WAIT_SECONDS / 60:.0f} minutes. Nothing was changed.")


def _next_update(bot: Bot, offset: int, seconds: int) -> object:
    """Returns the first thing that the bot has received from `offset` on, or None if nothing comes for a while."""
    began, pause = time.monotonic(), _SHORTEST_PAUSE_SECONDS
    try:
        updates = bot.call("getUpdates", offset=offset, limit=1, timeout=seconds)  # more might not fit in a reply
        if isinstance(updates, list) and updates:
            return updates[0]
    except UnansweredError:
        pass
    except PassingError as error:
        pause = max(pause, min(error.pause, _WAIT_SECONDS))
    time.sleep(max(0.0, began + pause - time.monotonic()))
    return None
