"""The real programs that tests run tailbell against, and the scratch machines that they run on."""
