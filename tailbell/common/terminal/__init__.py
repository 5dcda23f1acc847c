"""Terminals: which one shows a session, and how to speak to it."""
