"""Real NATS servers on loopback, and just enough of a client to watch them."""
