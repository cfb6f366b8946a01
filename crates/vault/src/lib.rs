//! The Markdown files of a hooktrail store (internal).
