"""Answering a prompt from elsewhere. `waiting_hook` is a process, which the agent starts."""
