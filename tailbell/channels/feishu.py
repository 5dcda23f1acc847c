"""A Feishu or Lark group bot, signed or not. It cannot take a message back."""

import base64
import hmac
import re
import time

from ..core.errors import PassingError, UndeliveredError
from ..core.outlet import Banner
from .webhook import Webhook

# Its text has no escapes, so a zero-width space breaks up <at>, <b>, **bold** and [a](link).
_MARKUP = re.compile(r"<|\](?=\()|\*(?=\*)|~(?=~)")
_TOO_FAST = 11232
_REFUSALS = {
    19001: "the webhook is not valid. Check TAILBELL_FEISHU_WEBHOOK.",
    19021: "the signature is wrong. Check TAILBELL_FEISHU_SECRET, and this machine's clock.",
    19022: "this machine's address is not on the bot's allow list. Add it there.",
    19024: "the bot wants one of its keywords. Put one in TAILBELL_TITLE, as in: keyword {title}",
}


def signature(timestamp: str, secret: str) -> str:
    return base64.b64encode(hmac.new(f"{timestamp}\n{secret}".encode(), b"", "sha256").digest()).decode()


class Feishu(Webhook):
    service = "Feishu"

    def _post(self, banner: Banner) -> str:
        text = _MARKUP.sub("\\g<0>\u200b", f"{banner.title}\n{banner.body}")
        message: "dict[str, object]" = {"msg_type": "text", "content": {"text": text}}
        if self._settings.feishu_secret:
            now = str(int(time.time()))
            message.update(timestamp=now, sign=signature(now, self._settings.feishu_secret))
        reply = self._web.request("POST", self._url, message)
        code = reply.field("code")  # its errors come in an HTTP 200
        if code == _TOO_FAST:
            raise PassingError(f"Feishu answered code {code}: too many messages", reply.retry_after)
        if reply.status == 200 and code == 0:
            return ""
        if isinstance(code, int) and reply.status in (200, 400):
            raise UndeliveredError(f"Feishu answered code {code}: {_REFUSALS.get(code, 'it refused the message')}")
        raise self._web.refusal(reply)


CHANNEL = Feishu
