"""A stand-in for Telegram's Bot API on loopback.

Its methods, parameters and limits are those of the reference for Bot API 10.1, and its refusals are
worded as by the server's source, github.com/tdlib/telegram-bot-api. The rates are from the bots' FAQ.
"""

import json
import math
import re
import threading
import time
from dataclasses import dataclass, field

from tests.rigs.channels.services import SECRET, Service

TOKEN, USERNAME = f"4711:{SECRET}_token", "heron_bell_bot"
ME, STRANGER, GROUP = 1001, 1002, -2001
_PARAMETERS = {
    "getMe": {},
    "getUpdates": {"offset": int, "limit": int, "timeout": int},
    "sendMessage": {
        "chat_id": int | str,
        "text": str,
        "entities": list,
        "link_preview_options": dict,
        "disable_notification": bool,
    },
    "deleteMessage": {"chat_id": int | str, "message_id": int},
    "editMessageText": {"chat_id": int | str, "message_id": int, "text": str},
}


def _failure(status, description, **parameters):
    content = {"ok": False, "error_code": status, "description": description}
    return status, content | ({"parameters": parameters} if parameters else {})


class _RefusedError(Exception):
    pass


@dataclass
class Sent:
    chat: int
    is_silent: bool
    at: float = field(default_factory=time.time)


class Telegram(Service):
    """A message's id is its place in `messages` and in `sent`, counted from 1."""

    name = "telegram"
    REFUSAL = _failure(403, "Forbidden: bot was blocked by the user"), "was blocked"
    TOO_FAST = _failure(429, "Too Many Requests: retry after 2", retry_after=2)

    def __init__(self, **options):
        super().__init__(**options)
        self.sent, self.too_fast, self.has_webhook = [], 0, False
        self.bold = ""  # in the last message
        self.chats = {ME: {"id": ME, "type": "private", "first_name": "Me"}}  # a bot cannot begin a chat
        self.migrations = {}
        self._updates, self._lock = [], threading.Condition()
        self._last_update = 700

    @property
    def settings(self):
        return {
            "channels": "telegram",
            "telegram_server": self.origin,
            "telegram_token": TOKEN,
            "telegram_chat": str(ME),
        }

    def write_to_bot(self, chat, text):
        kind = {"type": "private", "first_name": "Someone"} if chat > 0 else {"type": "group", "title": "Lab"}
        with self._lock:
            message = {"message_id": 1, "date": int(time.time()), "text": text}
            message["chat"] = self.chats.setdefault(chat, {"id": chat} | kind)
            self._last_update += 1
            self._updates.append({"update_id": self._last_update, "message": message})
            self._lock.notify_all()

    def answer(self, request):
        path = re.fullmatch(r"/bot([^/]+)/(\w+)", request.target)
        if not path or path[2] not in _PARAMETERS:
            return _failure(404, "Not Found")
        if path[1] != TOKEN:
            return _failure(401, "Unauthorized")
        given = json.loads(request.body) if request.headers["Content-Type"].startswith("application/json") else {}
        # The real one ignores a parameter that it does not know. Here a misspelt one shows.
        if not all(isinstance(value, _PARAMETERS[path[2]].get(name, ())) for name, value in given.items()):
            return _failure(400, "Bad Request: wrong parameter")
        try:
            with self._lock:
                method = getattr(self, "_" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), path[2]))
                return 200, {"ok": True, "result": method(**given)}
        except _RefusedError as refused:
            return refused.args[0]

    def _get_me(self):
        return {"id": 4711, "is_bot": True, "first_name": "Bell", "username": USERNAME}

    def _get_updates(self, offset=0, limit=100, timeout=0):
        _require(not self.has_webhook, 409, "Conflict: can't use getUpdates method while webhook is active")
        self._updates = [each for each in self._updates if each["update_id"] >= offset]
        self._lock.wait_for(lambda: self._updates, timeout)
        return self._updates[:limit]

    def _send_message(self, chat_id, text, entities=(), link_preview_options=None, disable_notification=False):
        chat, units = self._chat(chat_id), text.encode("utf-16-le")
        _require(text.strip(), 400, "Bad Request: message text is empty")
        _require(len(text) <= 4096, 400, "Bad Request: message is too long")
        for entity in entities:
            end = 2 * (entity["offset"] + entity["length"])
            _require(end <= len(units), 400, "Bad Request: can't parse entities")
            self.bold = units[2 * entity["offset"] : end].decode("utf-16-le")
        self._keep_rate(chat["id"])
        if not (link_preview_options or {}).get("is_disabled"):
            text = re.sub(r"https?://\S+", "[PREVIEW]", text)
        self.sent.append(Sent(chat["id"], disable_notification))
        self.messages.append(re.sub(r"(?<!\w)@\w{2,32}", "[MENTION]", text).replace("\u200b", ""))
        return {"message_id": len(self.sent), "date": int(time.time()), "chat": chat, "text": text}

    def _delete_message(self, chat_id, message_id):
        _require(self._is_there(chat_id, message_id), 400, "Bad Request: message to delete not found")
        _require(time.time() - self.sent[message_id - 1].at < 48 * 3600, 400, "Bad Request: message can't be deleted")
        self.messages[message_id - 1] = "[DELETED]"
        return True

    def _edit_message_text(self, chat_id, message_id, text):
        _require(self._is_there(chat_id, message_id), 400, "Bad Request: message to edit not found")
        self.messages[message_id - 1] = text
        return {"message_id": message_id, "date": int(time.time()), "chat": self._chat(chat_id), "text": text}

    def _chat(self, chat_id):
        number = int(chat_id) if re.fullmatch(r"-?\d+", str(chat_id)) else 0
        upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
        _require(number not in self.migrations, 400, upgraded, migrate_to_chat_id=self.migrations.get(number))
        _require(number in self.chats, 400, "Bad Request: chat not found")
        return self.chats[number]

    def _is_there(self, chat_id, message_id):
        in_chat = 0 < message_id <= len(self.sent) and self.sent[message_id - 1].chat == self._chat(chat_id)["id"]
        return in_chat and self.messages[message_id - 1] != "[DELETED]"

    def _keep_rate(self, chat):
        """Allows one message a second, in short bursts of three, and in a group twenty a minute."""
        times = [each.at for each in self.sent if each.chat == chat]
        for count, seconds in [(3, 3), *[(20, 60)] * (chat < 0)]:
            wait = math.ceil(times[-count] + seconds - time.time()) if len(times) >= count else 0
            self.too_fast += wait > 0
            _require(wait <= 0, 429, f"Too Many Requests: retry after {wait}", retry_after=wait)


def _require(condition, status, description, **parameters):
    if not condition:
        raise _RefusedError(_failure(status, description, **parameters))
