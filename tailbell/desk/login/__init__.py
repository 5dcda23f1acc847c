"""The ways to start the listener at login, and what they start."""
