//! The projector's behaviour, through its public API.
#![allow(clippy::unwrap_used)]

mod candidates;
mod derived;
mod forks;
mod pages;
mod properties;
mod reconciling;
mod recordings;
mod support;
