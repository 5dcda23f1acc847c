"""Suites with a tox environment of their own, outside the default set."""
