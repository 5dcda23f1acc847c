"""Ways to reach the person from the agent's machine, with no listener."""
