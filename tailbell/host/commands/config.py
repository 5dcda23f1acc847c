"""Show each setting, its value and where that came from. Secrets are masked.

Settings are lines of NAME=value in ~/.tailbell/config, or environment variables, which win.
"""

import argparse
import sys

from ...common import files, home, table
from ...core.settings import ALL
from ..doctor import checkup


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    settings, rows = home.settings(), []
    for name, setting in ALL.items():
        text, source = settings.lookup(name)
        has_password = "@" in text and "://" in text
        rows.append((name, "********" if text and (setting.secret or has_password) else text, source))
    print("\n".join(table.lay_out([("SETTING", "VALUE", "SOURCE"), *rows], coloured=2)))
    print(f"\nThe config file is {files.pretty(home.CONFIG)}")
    for problem in checkup.config_problems(settings):
        print(f"tailbell: {problem}", file=sys.stderr)
    return 0
