"""A Slack incoming webhook. It cannot take a message back."""

from ..core.outlet import Banner
from .webhook import Webhook

# Without these three there is no mention, not even <!channel>, and no link.
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
_GONE = "the webhook no longer exists. Make a new one, and set TAILBELL_SLACK_WEBHOOK."
_REFUSALS = {
    b"invalid_payload": "it could not read the message",
    b"action_prohibited": "an admin forbids this webhook to post. Ask them, or make a new one.",
    b"channel_is_archived": "the channel is archived. Make a webhook for another.",
    b"channel_not_found": _GONE,
    b"invalid_token": _GONE,
    b"no_service": _GONE,
}


class Slack(Webhook):
    service = "Slack"

    def _post(self, banner: Banner) -> str:
        text = f"{banner.title}\n{banner.body}".translate(_ESCAPES)
        message = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        reply = self._web.request("POST", self._url, message)
        word = reply.body.strip()
        if (reply.status, word) != (200, b"ok"):
            raise self._web.refusal(reply, f"{word.decode()}: {_REFUSALS[word]}" if word in _REFUSALS else "")
        return ""


CHANNEL = Slack
