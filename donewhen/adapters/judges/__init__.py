"""The models that say whether the work is done."""
