"""Views of the log, each a fold over events."""
