//! The envelope as its users meet it.
#![allow(clippy::unwrap_used)]

mod conformance;
mod wire;
