//! The Markdown files of a hooktrail store. Internal: use it through `engine`.
//!
//! A generated file ends with a trailer that names its owner and holds a checksum of the text above it. So the file
//! alone tells whether a person has edited it, and their words outlive any rebuild.

mod document;
mod front_matter;
mod generated;
mod index;
mod knowledge;
mod links;
mod moving;
mod names;
mod presence;
mod problems;
mod promotion;
mod trailer;

pub use document::Document;
pub use generated::{Vault, Written};
pub use knowledge::{Memory, MemoryFile};
pub use links::References;
pub use names::slug;
pub use presence::KnowledgeFolder;
pub use promotion::{NewMemory, shelf_folder};
