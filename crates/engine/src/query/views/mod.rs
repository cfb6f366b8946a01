//! What the web page shows. Each answer has a bounded size.

mod library;
mod overview;
mod timeline;

pub(crate) use self::library::library;
pub use self::library::{Library, Target};
pub use self::overview::{ChangedFile, DayOfWork, Listing, Overview, Removed, SessionCard, Share};
pub(crate) use self::overview::{changed_files, latest_sessions, overview, projects_with_sessions, removed};
pub(crate) use self::timeline::timeline;
pub use self::timeline::{Part, Step, StepKind, Timeline};
