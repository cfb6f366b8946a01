"""Claude Code, and a mock of its model."""
