//! The real binary, each test in a home of its own with a cleared environment.
#![allow(clippy::unwrap_used)]

mod archive;
mod ask;
mod briefing;
mod companion;
mod compile;
mod config;
mod controls;
mod doctor;
mod doors;
mod durability;
mod gemini_cli;
mod harness_mem_sink;
mod harnesses;
mod hindsight;
mod hook;
mod import;
mod install;
mod keeping;
mod ledger;
mod limits;
mod lint;
mod machines;
mod manners;
mod mcp;
mod mishaps;
mod model_server;
mod neighbours;
mod notes;
mod outputs;
mod page;
mod page_door;
#[cfg(unix)]
mod plugins;
mod projects;
mod recordings;
mod removal;
mod removal_in_scopes;
mod renaming;
mod review;
mod sandbox;
mod scopes;
mod search;
mod served;
mod server;
mod sinks;
