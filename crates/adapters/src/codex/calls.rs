//! Joins a rollout's records of one tool call.
//!
//! A call is a `*_call` and its `*_output`, which is what the model saw. Most also get an item, or in older versions
//! an `*_end` event, which is more exact and may come before or long after the output. The calls that code mode's
//! script makes have an item alone, or in some versions no record but the script.

use std::collections::VecDeque;

use envelope::{Action, Draft, Outcome};
use serde::{Deserialize, Serialize};

use super::script::Script;
use super::wire::Item;
use super::{output, tools};
use crate::Detail;
use crate::call::{Call, Ending, Pending, Progress};
use crate::json::{Entries, first_of};
use crate::scope::remember;

/// How much of a running process's output is held, half from its start and half from its end.
const MAX_HELD_OUTPUT: usize = 256 * 1024;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    #[serde(skip)]
    pending: Pending,
    #[serde(skip)]
    scripts: VecDeque<Script>,
    /// Whether commands have items in this file, so that they need not be read from scripts.
    pub(super) has_command_items: bool,
    has_patch_items: bool,
}

/// What the records of a call leave to the reader.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    /// The session's folder.
    pub(super) cwd: &'a str,
    pub(super) detail: Detail,
}

impl Calls {
    pub(super) fn is_empty(&self) -> bool {
        self.pending.is_empty() && self.scripts.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.pending.clear();
        self.scripts.clear();
    }

    /// Reads a `*_call`. One that has no id is known by its `record`.
    pub(super) fn called(&mut self, item: &Item, record: &str, context: Context, out: &mut Vec<Draft>) {
        let tool = tools::name(&item.namespace, first_of([&item.name, item.kind.trim_end_matches("_call")]));
        let mut call =
            tools::call(first_of([&item.call, &item.id, record]), &tool, item.arguments, context.cwd, context.detail);
        if tool == "exec" {
            remember(&mut self.scripts, Script::read(&call.id, &item.arguments.text(), context));
        }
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
        if matches!(&*call.tool, "exec" | "wait") {
            call.finish(ending, out);
            return self.script_returned(&call, item, out);
        }
        if let Some(process) = call.polls.take() {
            self.polled(process, &ending, out);
        }
        self.finish(call, ending, process, out);
    }

    /// Ends a call, and keeps it if it is a command that left `process` running.
    fn finish(&mut self, mut call: Call, ending: Ending, process: Option<String>, out: &mut Vec<Draft>) {
        let Some(process) = process.filter(|_| call.action == Action::Command) else { return call.finish(ending, out) };
        call.progress = Progress::Running { process, output: ending.output.to_string() };
        call.finish(ending, out);
        self.pending.add(call);
    }

    /// Gives the calls in the script that `call` ran or waited for, where they have no record of their own.
    fn script_returned(&mut self, call: &Call, item: &Item, out: &mut Vec<Draft>) {
        let at = self.scripts.iter().position(|script| script.is_answered_by(call));
        let Some(mut script) = at.and_then(|at| self.scripts.remove(at)) else { return };
        let (has_commands, has_patches) = (self.has_command_items, self.has_patch_items);
        script
            .skip(|call| if call.action == Action::Edit { has_patches } else { has_commands && call.todos.is_none() });
        let Some(ended) = script.returned(item.output, out) else { return remember(&mut self.scripts, script) };
        for (mut call, ending, process) in ended {
            match call.polls.take() {
                Some(polled) => self.polled(polled, &ending, out),
                None if call.todos.is_some() => call.conclude(&ending, out),
                None => self.finish(call, ending, process, out),
            }
        }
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

    pub(super) fn command_ended(&mut self, item: &Item, context: Context, out: &mut Vec<Draft>) {
        // The user's own `!command` is not the agent's work.
        if item.source.text() == "user_shell" {
            return;
        }
        self.has_command_items = true;
        let mut ending = match item.exit_code {
            _ if item.status == "declined" => Ending::new(Outcome::Denied, ""),
            // A process that was killed has no status of its own.
            Some(-1) => Ending::default(),
            Some(code) => Ending::exited(code, ""),
            None => Ending::new(status(&item.status), ""),
        };
        ending.output = item.output.text();
        let describe = |call: &mut Call| {
            tools::run(call, item.command, "");
            call.starts_in(&tools::folder(&item.cwd), context.cwd);
        };
        self.ended(item, ("exec_command", context), describe, ending, out);
    }

    pub(super) fn patch_ended(&mut self, item: &Item, context: Context, out: &mut Vec<Draft>) {
        self.has_patch_items = true;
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
        self.ended(
            item,
            ("apply_patch", context),
            |call| call.edits(changes),
            Ending::new(outcome, item.stderr.text()),
            out,
        );
    }

    pub(super) fn mcp_ended(&mut self, item: &Item, context: Context, out: &mut Vec<Draft>) {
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
        self.ended(item, (&tool, context), |call| call.takes(asked.arguments), ending, out);
    }

    /// Ends the call that `item` reports on. If that is not pending, `describe` tells it from the item.
    fn ended(
        &mut self,
        item: &Item,
        (tool, context): (&str, Context),
        describe: impl FnOnce(&mut Call),
        ending: Ending,
        out: &mut Vec<Draft>,
    ) {
        let id = first_of([&item.call, &item.id]);
        let ending = Ending { duration_ms: duration_ms(item), ..ending };
        let Some(mut call) = self.pending.take(id) else {
            let mut call = Call::new(id, tool, context.detail);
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
