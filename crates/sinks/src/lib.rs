//! Delivery to other systems and machines, each from its own cursor. This crate is internal: use `hooktrail-engine`.

#[cfg(feature = "http")]
pub mod http;
mod token;

pub use token::{Token, TokenError};
