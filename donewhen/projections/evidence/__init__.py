"""Where a goal's evidence is, and what its blobs hold. Start at `ledger.py`."""
