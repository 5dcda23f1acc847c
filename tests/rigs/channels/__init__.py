"""The services that pushes go to, and ways to watch a courier."""
