"""Where the log, the evidence and the leases are kept."""
