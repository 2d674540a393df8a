"""What a turn or a check leaves behind: masked, bounded and stored. Start at `reporting.py`."""
