"""What runs beside the agent. Standard library only; runs on Python 3.6."""
