"""Ways to draw a banner. Each registers in the entry point group `tailbell.backends`."""
