//! The MCP server and the local page of hooktrail. Internal: run them as `hooktrail mcp` and `hooktrail serve`.
//!
//! Each tool is one call of `engine`, with its answer cut to a page and fenced as reference data. Each view of the page
//! is what `engine` answers, set as HTML in which captured text stays text.

mod mcp;
mod page;
mod stale;

pub use mcp::{Caller, Error, serve_mcp};
pub use page::{PageError, PageOptions, Server};
