//! Envelopes that other programs wrote: from `emit`, the spool and files.

mod batch;
mod emit;
mod quarantine;
mod split;
mod spool;

pub(crate) use self::batch::{Batch, Channel};
pub use self::emit::Emitted;
pub(crate) use self::emit::emit;
pub(crate) use self::quarantine::{
    forget_quarantined, quarantined_sessions, readable_later, retry_later, scrub_quarantine,
};
pub(crate) use self::split::{JsonText, Splitter, TELLTALE};
pub(crate) use self::spool::{create_spool, drain_spools, has_spooled, timestamp};
