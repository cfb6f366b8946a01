//! From trace to memory: candidates, proposals, a person's decisions, and the evidence behind them.

mod adopt;
mod candidates;
mod decide;
mod forgetting;
mod propose;
#[path = "placement.rs"]
mod site;
mod why;

pub use self::candidates::{Candidate, Change};
pub use self::decide::{Acceptance, Accepted, Rejection};
pub use self::propose::{Actor, Proposal};
pub use self::why::{Decided, Trace, Why};
