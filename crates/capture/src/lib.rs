//! Records what an agent does into the user's hooktrail store, from any Rust program.
//!
//! A [`Capture`] reads the user's config once. Each event then passes the gate, gains its repository and machine, is
//! redacted, and is on disk when the call returns. The crate starts no thread, runtime or process.
//!
//! ```
//! use capture::{Capture, Home};
//! use envelope::{Draft, Event, Prompt};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = camino::Utf8Path::from_path(folder.path()).unwrap();
//! # std::fs::write(folder.join("config.toml"), "capture_events = true")?;
//! let capture = Capture::open(Home::at(folder))?; // or `Capture::from_env()`
//! let prompt = Event::PromptSubmitted(Prompt::new("Fix the build"));
//! let receipt = capture.record(Draft::new("my-agent", "run-1", prompt))?;
//! assert_eq!(receipt.stored, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each layer uses only those before it: `project`, `config`, `policy`, `intake`, and `handle` on top.
mod config;
mod error;
mod handle;
mod intake;
#[doc(hidden)]
pub mod internal;
mod policy;
mod project;

pub use config::{CompileSettings, Config, Home, ModelSettings, Recall, Review};
pub use error::Error;
pub use handle::{Capture, Hooked};
pub use intake::{Receipt, Refusal};
pub use policy::Gate;
