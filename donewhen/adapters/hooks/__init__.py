"""Goals inside a person's own session. These modules suit any host with hooks; each host has a package."""
