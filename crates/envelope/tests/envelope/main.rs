//! The envelope as its users meet it.
#![allow(clippy::unwrap_used)]

mod wire;
