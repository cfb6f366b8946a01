"""Gemini CLI, and a mock of its model."""
