//! Identifies a folder's project: its repository, and the name that the project goes by.

mod aliases;
pub(crate) mod folder;
mod git;
mod names;
mod repositories;

pub use self::aliases::Alias;
pub use self::folder::folder_name;
pub(crate) use self::git::Repositories;
pub use self::git::{Checkout, place_of};
pub use self::names::Projects;
