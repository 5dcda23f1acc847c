"""The commands that need a full install. See `host.commands` for their shape."""
