//! Records what an agent does into a hooktrail store, from any Rust program.
