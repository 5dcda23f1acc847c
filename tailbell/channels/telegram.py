"""A Telegram bot's chat. An answered prompt is deleted; other messages stay, as a chat's record."""

import contextlib
import re
from typing import Any

from ..core import events
from ..core.errors import UndeliveredError
from ..core.events import Event
from ..core.outlet import Banner, Outlet
from ..core.settings import Settings
from ..core.wording import Wording
from .web import Reply, Web, address_problem

_TOKEN = re.compile(r"(?:bot)?(([0-9]+):[-_A-Za-z0-9]+)")  # the Bot API's addresses put "bot" before it
_CHAT = re.compile(r"-?[0-9]+|@[_A-Za-z0-9]+")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")  # Telegram finds these in plain text too
_WRONG_TOKEN = "the bot's token is wrong or was revoked. Run: tailbell phone --telegram --new"
_REFUSALS = {
    400: "it knows no such chat, or the bot may not write there. Run: tailbell phone --telegram --new",
    401: _WRONG_TOKEN,
    403: "the bot was blocked, or is not in that chat. Let it in again, or run: tailbell phone --telegram --new",
    404: _WRONG_TOKEN,
    409: "another program reads this bot's messages. Make a bot for tailbell alone, or set TAILBELL_TELEGRAM_CHAT.",
}


class _BadRequestError(UndeliveredError):
    """Telegram's answer to a request about a chat or a message that is not there, or not to be touched."""


class Bot:
    """Calls the Bot API with the token in the settings."""

    def __init__(self, settings: Settings) -> None:
        found = _TOKEN.fullmatch(settings.telegram_token)
        self._token, self.id = found.groups() if found else ("", "")
        self._settings, self._web = settings, Web("Telegram", settings)

    def problem(self) -> "str | None":
        if self._web.obstacle:
            return self._web.obstacle
        if not self._settings.telegram_token:
            return "TAILBELL_TELEGRAM_TOKEN is not set. Run: tailbell phone --telegram"
        if not self._token:
            return "TAILBELL_TELEGRAM_TOKEN must be as @BotFather gives it: digits, a colon, and then letters"
        return address_problem("TAILBELL_TELEGRAM_SERVER", self._settings.telegram_server)

    def call(self, method: str, **parameters: object) -> Any:
        """Returns the method's result, or raises UndeliveredError."""
        problem = self.problem()
        if problem:
            raise UndeliveredError(problem)
        url = f"{self._settings.telegram_server.rstrip('/')}/bot{self._token}/{method}"
        reply = self._web.request("POST", url, parameters)
        new_chat = _advice(reply, "migrate_to_chat_id")  # a group gets a new id when it becomes a supergroup
        if new_chat:
            reply = self._web.request("POST", url, dict(parameters, chat_id=new_chat))
        if reply.status == 200 and reply.field("ok") is True:
            return reply.field("result")
        raise self._refusal(reply)

    def _refusal(self, reply: Reply) -> UndeliveredError:
        if reply.field("ok") is not False:
            return self._web.refusal(reply)  # the reply is a proxy's or a stranger's
        reply = reply._replace(retry_after=_advice(reply, "retry_after") or reply.retry_after)
        error = self._web.refusal(reply, _REFUSALS.get(reply.status, ""))
        return _BadRequestError(str(error)) if reply.status == 400 else error


def field_of(value: object, *names: str) -> Any:
    """Returns what lies under these names in a reply, or None if it has another shape."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _advice(reply: Reply, name: str) -> int:
    number = field_of(reply.field("parameters"), name)
    return number if isinstance(number, int) else 0


class Telegram(Outlet):
    def __init__(self, settings: Settings, event: Event) -> None:
        self._settings, self._bot = settings, Bot(settings)

    def check(self) -> "str | None":
        problem = self._bot.problem()
        if problem or _CHAT.fullmatch(self._settings.telegram_chat):
            return problem
        return "TAILBELL_TELEGRAM_CHAT must be a chat's number or a channel's @name. Run: tailbell phone --telegram"

    def show(self, banner: Banner) -> str:
        problem = self.check()
        if problem:
            raise UndeliveredError(problem)
        title, body = (_MENTION.sub("@\u200b", line) for line in (banner.title, banner.body))
        sent = self._bot.call(
            "sendMessage",
            chat_id=self._settings.telegram_chat,
            text=f"{title}\n{body}",
            entities=[{"type": "bold", "offset": 0, "length": len(title.encode("utf-16-le", "replace")) // 2}],
            link_preview_options={"is_disabled": True},
            disable_notification=banner.notice.silent or banner.has_rung,
        )
        chat, message = field_of(sent, "chat", "id"), field_of(sent, "message_id")
        if not (isinstance(chat, int) and isinstance(message, int)):
            raise UndeliveredError("Telegram did not take the message. Check TAILBELL_TELEGRAM_SERVER.")
        return f"{self._bot.id} {chat} {message}" if banner.notice.kind in events.PROMPT_KINDS else ""

    def withdraw(self, handle: str) -> None:
        bot, chat, message = handle.split()
        if bot != self._bot.id:
            return  # to another bot, that number is another message
        which = {"chat_id": int(chat), "message_id": int(message)}
        try:
            self._bot.call("deleteMessage", **which)
        except _BadRequestError:
            # After 48 hours a message can only be rewritten. If that fails too, the person has deleted it.
            with contextlib.suppress(_BadRequestError):
                self._bot.call("editMessageText", text=Wording(self._settings).no_longer_waits(), **which)


CHANNEL = Telegram
