"""What the person is looking at, and taking them to a session."""
