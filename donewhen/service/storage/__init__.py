"""The log, and the ports that a store must fill. Start at `log.py`."""
