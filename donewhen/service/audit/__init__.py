"""Checking, moving and erasing what the log holds, and asking for a second opinion on it."""
