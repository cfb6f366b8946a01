//! The operations, each test on a scratch store of its own.
#![allow(clippy::unwrap_used)]

mod contents;
mod embedding;
mod two_versions;
mod upgrade;
