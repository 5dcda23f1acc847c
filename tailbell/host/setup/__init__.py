"""What `install` puts on the agent's machine: a copy of the host side, and hooks in each agent's settings."""
