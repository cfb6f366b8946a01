//! `mcp`.

use engine::Engine;

use crate::context;
use crate::failure::{Failure, Outcome};

pub(super) fn serve() -> Outcome {
    // Harnesses start a server in the session's folder.
    let folder = context::folder();
    let open = Box::new(|| Ok(Engine::new(context::capture()?)));
    serve::serve_mcp(serve::Caller { folder: folder.into(), open }).map_err(|error| Failure::Message(error.to_string()))
}
