//! The shared sandbox, with the real binary to run in it.

use std::ops::Deref;
use std::process::Command;

use serde_json::Value;
pub(crate) use testkit::{Claude, feed, files, fixture, succeed};

/// Its own methods run the binary. The shared sandbox's, which call the libraries, are for setting the scene.
pub(crate) struct Sandbox(testkit::Sandbox);

impl Deref for Sandbox {
    type Target = testkit::Sandbox;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Sandbox {
    /// With capture on.
    pub(crate) fn new() -> Self {
        Self(testkit::Sandbox::new())
    }

    /// With no config and no store.
    pub(crate) fn bare() -> Self {
        Self(testkit::Sandbox::bare())
    }

    /// With one sink of this type, and `more` lines in its table.
    pub(crate) fn with_sink(server: &testkit::Server, kind: &str, more: &str) -> Self {
        Self(server.sandbox(kind, more))
    }

    /// The same home, for commands that have these variables too.
    pub(crate) fn with_variables(&self, variables: &[(&str, &str)]) -> Self {
        Self(self.0.with_variables(variables))
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_hooktrail"));
        command.args(args.iter().map(|arg| self.note_input(arg)));
        command
    }

    /// Standard output of a command that must succeed.
    pub(crate) fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args), b"")
    }

    /// What a person sees: the exit status and both streams, with the home as `~`.
    pub(crate) fn screen(&self, args: &[&str]) -> String {
        let output = feed(&mut self.command(args), b"");
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        self.tidy(format!("exit {}\n{err}{out}", output.status.code().unwrap()))
    }

    pub(crate) fn rows(&self, args: &[&str]) -> Vec<Value> {
        self.run(&[args, &["--json"]].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn show(&self, session: &str) -> Value {
        self.rows(&["show", session]).remove(0)
    }

    /// Fires a Claude Code hook, and returns what it printed.
    pub(crate) fn hook(&self, payload: &Value) -> String {
        self.hook_with("claude-code", payload, &[])
    }

    pub(crate) fn hook_with(&self, harness: &str, payload: &Value, variables: &[(&str, &str)]) -> String {
        let mut command = self.command(&["hook", payload["hook_event_name"].as_str().unwrap(), "--harness", harness]);
        succeed(command.envs(variables.iter().copied()), self.note_input(payload.to_string()).as_bytes())
    }

    /// What follows a hook, run to its end.
    pub(crate) fn detached_flush(&self) {
        let request = serde_json::to_vec(&engine::FlushRequest::default()).unwrap();
        succeed(&mut self.command(&["detached-flush"]), &request);
    }
}

/// Waits for what another process does. The limit is only there so that a failure does not hang.
#[track_caller]
pub(crate) fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_done() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}
