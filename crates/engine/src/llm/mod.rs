//! Calls the user's model.

mod ask;
mod compile;
mod contradictions;
mod model;

pub use self::ask::{Answer, Passage, Statement};
pub(crate) use self::ask::{ask, propose_answer};
pub use self::compile::{Compilation, Compiled, Drafted};
pub(crate) use self::compile::{compile, compile_if_due};
pub(crate) use self::contradictions::find_contradictions;
pub use self::model::Model;
pub(crate) use self::model::configured_model;
