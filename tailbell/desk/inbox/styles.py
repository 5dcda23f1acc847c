"""The inbox's colours: middle tones that read on both a light and a dark background, which is the terminal's own."""

from rich.style import Style

PLAIN, STRONG, FAINT = Style(), Style(bold=True), Style(color="color(244)")  # some terminals dim only towards black
CURSOR = Style(reverse=True)
GOOD, BAD = Style(color="color(28)", bold=True), Style(color="color(196)", bold=True)
URGENT = Style(color="color(16)", bgcolor="color(220)", bold=True)  # yellow letters vanish on white

OF_STANDING = {"waiting": URGENT, "done": GOOD, "failed": BAD, "working": PLAIN, "resting": FAINT}
