"""Ways to draw a banner. Each registers in the entry point group `tailbell.backends`."""

from pathlib import Path

ICON = Path(__file__).with_name("icon.png")  # 512 pixels square
