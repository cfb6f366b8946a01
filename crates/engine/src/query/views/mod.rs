//! What the local page shows. Each answer is a page of bounded size. None of it is public API.

mod library;
mod overview;
mod timeline;
#[path = "../../admin/token.rs"]
mod token;

pub use recall::Work;

pub use self::library::{Library, Target};
pub use self::overview::{ChangedFile, DayOfWork, Listing, Overview, Removed, SessionCard, Share};
pub use self::timeline::{Deed, Part, Step, Timeline};
pub use self::token::Token;
pub use crate::neighbours::Posted;
