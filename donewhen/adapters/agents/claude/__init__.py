"""Claude Code as the agent of `donewhen run`, and the formats that it writes."""
