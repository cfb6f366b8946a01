//! What is captured, and where. The engine reads back what was stored, and offers it again from transcripts.
#![allow(clippy::unwrap_used)]

mod config;
mod kept_out;
mod projects;
mod redaction;
mod scopes;
