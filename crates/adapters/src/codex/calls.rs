//! Joins a rollout's records of one tool call.
//!
//! A call is a `*_call` and its `*_output`, which is what the model saw. Most also get an item, or in older versions
//! an `*_end` event, which is more exact and may come before or long after the output. The calls that code mode's
//! script makes have an item alone.

use envelope::{Action, Draft, Outcome};

use super::wire::Item;
use super::{output, tools};
use crate::Detail;
use crate::call::{Call, Ending, Pending, Progress};
use crate::json::{Entries, first_of};

/// How much of a running process's output is held, half from its start and half from its end.
const MAX_HELD_OUTPUT: usize = 256 * 1024;

pub(super) struct Calls {
    pub(super) pending: Pending,
    pub(super) detail: Detail,
}

impl Calls {
    /// Reads a `*_call`. One that has no id is known by its `record`.
    pub(super) fn called(&mut self, item: &Item, record: &str, out: &mut Vec<Draft>) {
        let tool = tools::name(&item.namespace, first_of([&item.name, item.kind.trim_end_matches("_call")]));
        let mut call = tools::call(first_of([&item.call, &item.id, record]), &tool, item.arguments, self.detail);
        call.begin(out);
        if item.call.is_empty() && item.kind != "local_shell_call" {
            // The provider ran it, so there will be no output.
            call.finish(Ending::new(status(&item.status), ""), out);
        } else {
            self.pending.add(call);
        }
    }

    /// Reads a `*_output`.
    pub(super) fn returned(&mut self, item: &Item, out: &mut Vec<Draft>) {
        let mut call = self.pending.take(&item.call).unwrap_or_else(|| Call::unseen(&item.call));
        if call.progress == Progress::Settled || call.id.is_empty() {
            return;
        }
        let (ending, process) = output::read(&call, item.output);
        if let Some(process) = call.polls.take() {
            self.polled(process, &ending, out);
        } else if let Some(process) = process.filter(|_| call.action == Action::Command) {
            call.progress = Progress::Running { process, output: ending.output.to_string() };
            call.finish(ending, out);
            return self.pending.add(call);
        }
        call.finish(ending, out);
    }

    /// Gives what a poll found to the command that started the process.
    fn polled(&mut self, process: String, poll: &Ending, out: &mut Vec<Draft>) {
        let Some((mut command, mut output)) = self.pending.take_running(&process) else { return };
        output.push_str(&poll.output);
        if let Some(code) = poll.exit_code {
            return command.finish(Ending::exited(code, output), out);
        }
        if output.len() > MAX_HELD_OUTPUT {
            // Whole lines go, so that no token is cut in two before it is redacted.
            let bytes = output.as_bytes();
            let from = memchr::memrchr(b'\n', &bytes[..MAX_HELD_OUTPUT / 2]).unwrap_or(0);
            let to = memchr::memrchr(b'\n', &bytes[..bytes.len() - MAX_HELD_OUTPUT / 2]).unwrap_or(0);
            output.replace_range(from..to, "\n…");
        }
        command.progress = Progress::Running { process, output };
        self.pending.add(command);
    }

    pub(super) fn command_ended(&mut self, item: &Item, out: &mut Vec<Draft>) {
        // The user's own `!command` is not the agent's work.
        if item.source.text() == "user_shell" {
            return;
        }
        let mut ending = match item.exit_code {
            _ if item.status == "declined" => Ending::new(Outcome::Denied, ""),
            // A process that was killed has no status of its own.
            Some(-1) => Ending::default(),
            Some(code) => Ending::exited(code, ""),
            None => Ending::new(status(&item.status), ""),
        };
        ending.output = item.output.text();
        self.ended(item, "exec_command", |call| tools::run(call, item.command, ""), ending, out);
    }

    pub(super) fn patch_ended(&mut self, item: &Item, out: &mut Vec<Draft>) {
        let outcome = if item.status.is_empty() { item.success.get::<bool>().into() } else { status(&item.status) };
        let mut changes: Vec<_> = item.changes.0.iter().map(|(path, diff)| tools::change(path, diff)).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let id = first_of([&item.call, &item.id]);
        if let Some(mut call) = self.pending.take(id) {
            if !changes.is_empty() {
                call.changes = std::mem::take(&mut changes);
            }
            self.pending.add(call);
        }
        self.ended(item, "apply_patch", |call| call.edits(changes), Ending::new(outcome, item.stderr.text()), out);
    }

    pub(super) fn mcp_ended(&mut self, item: &Item, out: &mut Vec<Draft>) {
        let asked = item.invocation.as_deref().unwrap_or(item);
        let mut ending = match output::structured(item.result) {
            Some(ending) => ending,
            None if item.error.is_given() => output::error(item.error),
            None => Ending::new(status(&item.status), ""),
        };
        if item.status == "failed" && ending.outcome == Outcome::Succeeded {
            ending.outcome = Outcome::Failed;
        }
        let tool = format!("mcp__{}__{}", asked.namespace, asked.name);
        self.ended(item, &tool, |call| call.takes(asked.arguments), ending, out);
    }

    /// Ends the call that `item` reports on. If that is not pending, `describe` tells it from the item.
    fn ended(
        &mut self,
        item: &Item,
        tool: &str,
        describe: impl FnOnce(&mut Call),
        ending: Ending,
        out: &mut Vec<Draft>,
    ) {
        let id = first_of([&item.call, &item.id]);
        let ending = Ending { duration_ms: duration_ms(item), ..ending };
        let Some(mut call) = self.pending.take(id) else {
            let mut call = Call::new(id, tool, self.detail);
            describe(&mut call);
            // The model's own calls have begun already, in a turn that is over.
            if !id.starts_with("call_") {
                call.begin(out);
            }
            return call.finish(ending, out);
        };
        let is_known = ending.outcome != Outcome::Unknown;
        call.finish(ending, out);
        if !matches!(call.progress, Progress::Running { .. }) {
            if is_known {
                call.progress = Progress::Settled;
            }
            self.pending.add(call);
        }
    }
}

fn status(status: &str) -> Outcome {
    match status {
        "completed" => Outcome::Succeeded,
        "failed" => Outcome::Failed,
        "declined" => Outcome::Denied,
        _ => Outcome::Unknown,
    }
}

fn duration_ms(item: &Item) -> Option<u64> {
    let parts: Entries<Option<u64>> = item.duration.get();
    let part = |name: &str| parts.0.iter().find(|(key, _)| key == name)?.1;
    Some(part("secs")?.saturating_mul(1000).saturating_add(part("nanos")? / 1_000_000))
}
