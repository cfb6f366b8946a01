//! Turns hooktrail events into sessions and Markdown notes, deterministically.
