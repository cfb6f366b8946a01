//! Turns the hooks and transcripts of coding agents into hooktrail events.
