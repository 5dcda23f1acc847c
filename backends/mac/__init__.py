"""The backends for macOS."""
