//! Removes secrets from text, JSON and hooktrail events.
