//! What the tests of hooktrail's crates share.
//!
//! A [`Sandbox`] is a scratch home with a store in it. [`Claude`] makes the hook payloads and transcript lines to put
//! there, and [`Server`] and [`ModelServer`] stand in for what hooktrail calls. Nothing here reads the real home or
//! environment, and whatever goes wrong panics.
//!
//! With the `store` feature a sandbox also runs the library's operations, and checks for leaks:
//!
//! ```
//! use testkit::{Claude, Sandbox};
//!
//! let sandbox = Sandbox::new();
//! sandbox.hook(&Claude::new("s").prompt(1, "Ship nightjar to <private>Zanzibar</private>"));
//! sandbox.flush();
//! sandbox.assert_kept_out("Zanzibar");
//!
//! let secret = sandbox.find_stored("nightjar");
//! sandbox.scrub("nightjar");
//! secret.assert_gone();
//! ```
#![allow(clippy::unwrap_used)]

mod busy_session;
mod claude;
mod files;
#[cfg(feature = "store")]
mod leaks;
mod mcp_client;
mod model;
#[cfg(feature = "store")]
mod operations;
mod process;
mod sandbox;
mod server;
mod web_client;

pub use busy_session::busy_session;
pub use claude::Claude;
pub use files::{files, fixture};
#[cfg(feature = "store")]
pub use leaks::Planted;
pub use mcp_client::McpClient;
pub use model::{MONEY, ModelServer, TAX, says};
#[cfg(feature = "store")]
pub use operations::{query, scrubbing, session_named};
pub use process::{feed, succeed};
pub use sandbox::Sandbox;
pub use server::{Reply, Request, Server};
pub use web_client::{Response, WebClient};
