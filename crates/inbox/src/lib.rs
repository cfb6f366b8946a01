//! The durable log of redacted hooktrail events.
