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

mod aliases;
mod capture_policy;
mod ceiling;
mod config;
mod controls;
mod environment;
mod error;
mod folder;
mod from_file;
mod git;
mod handle;
mod home;
mod hook_texts;
mod inherited;
mod intake;
mod model_settings;
mod own;
mod projects;
mod pulled;
mod repositories;
mod repository_file;
mod revision;
mod route;
mod scopes;
mod sinks;
mod spelling;
mod stored;
mod summaries;
mod watch;

pub use config::{Config, Gate, Recall, Review};
pub use error::Error;
pub use handle::{Capture, Hooked};
pub use home::Home;
pub use intake::{Receipt, Refusal};
pub use model_settings::{CompileSettings, ModelSettings};

/// What `engine` needs beyond the public API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::aliases::Alias;
    pub use crate::capture_policy::{CapturePolicy, Exclusion};
    pub use crate::config::MAX_CONFIG_BYTES;
    pub use crate::git::{Checkout, place_of};
    pub use crate::intake::{IngestMode, Intake};
    pub use crate::projects::{Projects, folder_name};
    pub use crate::pulled::PulledPolicy;
    pub use crate::route::Route;
    pub use crate::sinks::{
        Audience, FolderSettings, HarnessMemSettings, HindsightSettings, NatsSettings, RetainMode, Role, SinkKind,
        SinkSettings,
    };
    pub use crate::spelling::nearest;
    pub use crate::watch::Watch;
}
