"""Checks of the agent's side, and how their findings are printed."""
