"""The process that follows every home, and makes the screen match what stands."""
