"""The backend for Linux: the notification daemon of the desktop, over D-Bus."""
