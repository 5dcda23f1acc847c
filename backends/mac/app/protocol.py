"""What the listener and Tailbell.app say to each other, as one JSON value per line.

A request is the name of a method of `Centre`, and its arguments. Back come its `Reply`, and at any time a `Click`.
"""

from typing import Literal, NotRequired, TypedDict


class Permission(TypedDict):
    status: Literal["not asked", "refused", "allowed"]
    style: Literal["none", "banners", "alerts"]
    has_sound: bool


class Reply(TypedDict):
    result: NotRequired[object]
    error: NotRequired[str]
    is_refusal: NotRequired[bool]  # the error is macOS's own, which registering the bundle may mend


class Click(TypedDict):
    clicked: str  # the banner's token
    button: str | None  # the key, if it was on one
