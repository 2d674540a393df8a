"""The goal's rules. Pure: time, ids and verdicts arrive on commands."""
