//! Decides where an event is stored, and how much of it.
//!
//! A [`UserPolicy`] holds for the whole process. A folder narrows it to a [`CapturePolicy`], and a session's [`Route`]
//! adds the [`Store`] that the session goes to. The session's [`Controls`] then lower the level further.

mod ceiling;
mod controls;
pub(crate) mod environment;
mod folder;
mod gate;
mod pulled;
mod route;
mod session;
mod store;
pub(crate) mod summaries;
mod user;

pub(crate) use self::controls::Controls;
pub use self::folder::{CapturePolicy, Exclusion};
pub use self::gate::Gate;
pub use self::pulled::PulledPolicy;
pub use self::route::Route;
pub use self::session::SessionPolicy;
pub(crate) use self::store::Store;
pub(crate) use self::user::UserPolicy;
