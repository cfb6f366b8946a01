//! The MCP server of hooktrail. Internal: run it as `hooktrail mcp`.
//!
//! Each tool is one call of `engine`, with its answer cut to a page and fenced as reference data.

mod mcp;

pub use mcp::{Caller, Error, serve_mcp};
