//! What hooktrail's own web page needs. It is not public API, and may change in any release.

pub use recall::Work;

pub use crate::admin::Token;
pub use crate::engine::PageApi;
pub use crate::ingest::Posted;
pub use crate::query::{
    ChangedFile, DayOfWork, Library, Listing, Overview, Part, Removed, SessionCard, Share, Step, StepKind, Target,
    Timeline,
};
