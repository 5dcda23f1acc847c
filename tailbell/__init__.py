"""Tells you when a coding agent finishes or waits for you."""

__version__ = "0.2.0"
