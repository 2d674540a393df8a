"""Choosing what the judge sees, asking it, and reading its reply. Start at `asking.py`."""
