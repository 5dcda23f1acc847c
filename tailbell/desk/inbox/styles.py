"""The inbox's colours. They are the terminal's own, chosen to read on both a light and a dark background."""

from rich.style import Style

PLAIN, STRONG, FAINT = Style(), Style(bold=True), Style(dim=True)
CURSOR = Style(reverse=True)
GOOD, BAD = Style(color="green", bold=True), Style(color="red", bold=True)
URGENT = Style(color="color(16)", bgcolor="color(220)", bold=True)  # yellow letters vanish on white

OF_STANDING = {"waiting": URGENT, "done": GOOD, "failed": BAD, "working": PLAIN, "resting": FAINT}
