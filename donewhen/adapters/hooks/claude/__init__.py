"""Claude Code as a host: its hook payloads, its transcript and its plugin."""
