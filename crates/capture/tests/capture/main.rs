//! What is captured, and where. The engine reads back what was stored, and offers it again from transcripts.
#![allow(clippy::unwrap_used)]

mod config;
mod kept_out;
mod projects;
mod redaction;
mod scopes;

use testkit::{Claude, Sandbox};

const WORK: &str = "[[scopes]]\nname = 'work'\npaths = ['~/work']";

fn configured(settings: &str) -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.configure(&format!("capture_events = true\n{settings}"));
    sandbox
}

/// A session whose transcript holds one turn about `topic`.
fn session(sandbox: &Sandbox, id: &str, folder: &str, topic: &str) -> Claude {
    let mut claude = Claude::in_folder(id, sandbox.home.join(folder));
    claude.transcript = Some(sandbox.write(&format!("history/{id}.jsonl"), claude.turn(1, topic, topic)));
    claude
}
