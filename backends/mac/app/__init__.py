"""Native banners, through desktop-notifier inside Tailbell.app."""
