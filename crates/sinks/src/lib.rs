//! Delivery to other systems and machines, each from its own cursor. This crate is internal: use `hooktrail-engine`.
