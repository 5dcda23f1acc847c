"""Answering a prompt from elsewhere.

    agent ◀─ waiting_hook ◀─┬─ desktop ◀─ mailbox ◀─ forwarder (in the follower)
                            └─ phone ◀─ ntfy

`waiting_hook` is a process, which the agent starts for one prompt. It alone decides which answer
is the first, and it can print a decision only to its own prompt.
"""
