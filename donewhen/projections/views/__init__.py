"""The views across goals, behind `list` and `stats`. Start at `view.py`."""
