"""The shared store: a Redis persistence module for `eventsourcing`, with blobs and leases."""
