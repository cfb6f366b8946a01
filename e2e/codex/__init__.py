"""Codex, and a mock of its model."""
