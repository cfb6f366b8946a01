//! The inbox on a real file system.
#![allow(clippy::unwrap_used)]

mod log;
mod record_limits;
