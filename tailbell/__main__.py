"""Lets `python -m tailbell` stand for the command."""

from .cli import main

raise SystemExit(main())
