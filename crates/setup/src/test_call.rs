//! One call of an installed hook, made up to see whether the command works.

use std::process::Command;

use serde_json::json;

use crate::Host;

/// An installed command, with a prompt to send through it.
pub struct TestCall {
    pub(crate) host: Host,
    pub(crate) command: String,
}

impl TestCall {
    /// The id of the session that the prompt claims to be from.
    pub const SESSION: &str = "hooktrail-doctor";

    /// The command as the harness has it.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// What the harness would write to the hook.
    pub fn payload(&self) -> String {
        json!({"session_id": Self::SESSION, "prompt": "Is this captured?"}).to_string()
    }

    /// The hook, started as the harness would start it.
    pub fn hook(&self) -> Command {
        self.host.shell(&self.command)
    }

    /// The same program, asked for its version.
    pub fn version(&self) -> Command {
        let program = self.command.rsplit_once(" hook ").map_or(self.command.as_str(), |(program, _)| program);
        self.host.shell(&format!("{program} --version"))
    }
}
