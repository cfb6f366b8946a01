//! Redaction as its callers see it.
#![allow(clippy::unwrap_used)]

mod corpus;
mod events;
mod policy;
mod properties;
mod synthetic;
