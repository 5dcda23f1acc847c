"""Other machines: which to follow, how to reach them, and running tailbell there."""
