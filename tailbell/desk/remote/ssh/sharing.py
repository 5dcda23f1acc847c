"""Tells a person whose ssh shares no connection what they would gain if it did."""

from ....core.errors import TailbellError
from ....core.settings import Settings
from . import config, routes

GAINS = (
    "your ssh shares no connection to it. If it did, the link would come back with each login, with no"
    " tailbell connect, and a session that you are watching would stay quiet"
)


def is_missing(settings: Settings, alias: str) -> bool:
    """Whether ssh could share its connections to that host, and is not set up to."""
    try:
        return routes.CAN_SHARE and not config.resolve(settings, alias).is_shared
    except TailbellError:
        return False  # whoever tries to connect says why


def fix(alias: str) -> str:
    lines = '"ControlMaster auto", "ControlPath ~/.ssh/master-%C" and "ControlPersist 10m"'
    return f'add the lines {lines} under "Host {alias}" in ~/.ssh/config'
