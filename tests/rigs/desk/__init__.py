"""The person's side: desktops, windows, the inbox, and stand-ins for macOS and Windows."""
