"""What the agent's side and the person's side both use. Standard library only; runs on Python 3.6."""
