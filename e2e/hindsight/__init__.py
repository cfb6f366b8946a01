"""The real Hindsight server, and what it needs to run offline."""
