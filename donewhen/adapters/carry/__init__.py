"""Taking a goal's work and conversation through a shared store, and putting recorded files back on disk."""
