"""The backends for Windows and WSL."""
