"""End a mute. Prompts that still wait ring now."""

import argparse

from .. import home, quiet


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    print("No longer muted." if quiet.muted_until() else "It was not muted.")
    quiet.unmute()
    if quiet.reason(home.settings()):
        print("Quiet hours are on, though (TAILBELL_QUIET_HOURS).")
    return 0
