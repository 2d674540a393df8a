"""Scripts for working on donewhen. They are not part of the package."""
