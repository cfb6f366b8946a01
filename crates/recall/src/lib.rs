//! The index and the briefing of a hooktrail store (internal).
