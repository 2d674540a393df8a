"""The folder that the agent works in: snapshots, protected paths and checks."""
