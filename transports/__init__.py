"""Ways for notices to reach the listener. Each registers in the entry point group `tailbell.transports`."""
