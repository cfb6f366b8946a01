"""End-to-end checks: the built binary under the real harnesses, against mock models."""
