//! The `hooktrail` binary.

fn main() {}
