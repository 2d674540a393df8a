"""The `donewhen` command."""
