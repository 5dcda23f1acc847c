"""Reaching hosts with the system's ssh."""
