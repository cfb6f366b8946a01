//! The projector's behaviour, through its public API.
#![allow(clippy::unwrap_used)]

mod candidates;
mod checkpoints;
mod commands;
mod contents;
mod derived;
mod forks;
mod pages;
mod properties;
mod pruned;
mod reconciling;
mod recordings;
mod speakers;
mod status;
mod support;
mod work_trees;
