//! The ways in for envelopes that other programs wrote: `emit`, the spool, and files.

mod batch;
mod emit;
#[path = "quarantine.rs"]
mod held;
pub(crate) mod split;
mod spool;

pub(crate) use self::batch::{Batch, Way};
pub use self::emit::Emitted;
pub(crate) use self::spool::timestamp;
