"""End a mute. Prompts that still wait ring now."""

import argparse

from ...common import home, mute


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    print("No longer muted." if mute.muted_until() else "It was not muted.")
    mute.unmute()
    if mute.reason(home.settings()):
        print("Quiet hours are on, though (TAILBELL_QUIET_HOURS).")
    return 0
