//! Recovers the calls that code mode's script makes from the script and what it printed.

use envelope::{Action, Draft, Outcome};

use super::calls::Context;
use super::wire::Structured;
use super::{literal, tools};
use crate::call::{Call, Ending};
use crate::json::{Raw, present};

/// A call, how it ended, and the id of the process that it left running.
type Ended = (Call, Ending<'static>, Option<String>);

pub(super) struct Script {
    id: String,
    /// The id by which the model waits for it, once it has returned unfinished.
    cell: Option<String>,
    /// Every call in it, in order. `None` stands for one that is not recovered.
    calls: Vec<Option<Call>>,
    /// The text of each `text(…)` so far.
    printed: Vec<String>,
}

impl Script {
    pub(super) fn read(id: &str, source: &str, context: Context) -> Self {
        let call = |(index, (tool, argument)): (usize, (&str, Option<serde_json::Value>))| {
            let is_read =
                matches!(tool, "exec_command" | "shell_command" | "write_stdin" | "apply_patch" | "update_plan");
            let id = format!("{id}:{}", index + 1);
            if argument.is_none() && matches!(tool, "exec_command" | "shell_command") {
                // That some command ran is still known.
                let mut command = Call::unseen(&id);
                (command.tool, command.action) = (tool.into(), Action::Command);
                return Some(command);
            }
            let argument = argument.filter(|_| is_read)?.to_string();
            Some(tools::call(&id, tool, Raw(&argument), context.cwd, context.detail))
        };
        let calls = literal::tool_calls(source).into_iter().enumerate().map(call).collect();
        Self { id: id.into(), cell: None, calls, printed: Vec::new() }
    }

    pub(super) fn is_answered_by(&self, call: &Call) -> bool {
        self.id == call.id || (self.cell.is_some() && self.cell == call.polls)
    }

    /// Leaves out the calls that `is_recorded` elsewhere.
    pub(super) fn skip(&mut self, is_recorded: impl Fn(&Call) -> bool) {
        for call in &mut self.calls {
            call.take_if(|call| is_recorded(call));
        }
    }

    /// Reads an `output` of the script's, and gives its calls once it has ended.
    pub(super) fn returned(&mut self, output: Raw, out: &mut Vec<Draft>) -> Option<Vec<Ended>> {
        let texts = output.texts();
        let first = texts.first().map_or("", |first| first);
        let printed = first.split_once("\nOutput:\n").and_then(|(_, printed)| present(printed));
        self.printed.extend(printed.into_iter().chain(texts.iter().skip(1).map(|text| text.to_string())));
        let status = first.lines().next().and_then(|line| line.strip_prefix("Script ")).unwrap_or_default();
        let cell = status.strip_prefix("running with cell ID ");
        let is_complete = status == "completed";
        if cell.is_none() && !is_complete {
            // It may have stopped before any call that has printed nothing.
            self.printed.retain(|text| !text.starts_with("Script error:"));
            self.calls.truncate(self.printed.len());
        }
        if self.cell.is_none() {
            let shown = self.calls.iter_mut().flatten().filter(|call| call.action != Action::Other);
            shown.for_each(|call| call.begin(out));
        }
        if let Some(cell) = cell {
            self.cell = Some(cell.trim().into());
            return None;
        }
        let outputs = self.outputs().into_iter().chain(std::iter::repeat(String::new()));
        let calls = self.calls.drain(..).zip(outputs);
        Some(calls.filter_map(|(call, output)| Some(ended(call?, output, is_complete))).collect())
    }

    /// What each call returned, or nothing if the texts cannot be matched to the calls.
    fn outputs(&mut self) -> Vec<String> {
        let printed = std::mem::take(&mut self.printed);
        match self.calls.len() {
            count if count == printed.len() => printed,
            1 => vec![printed.join("\n")],
            _ => Vec::new(),
        }
    }
}

fn ended(call: Call, output: String, is_complete: bool) -> Ended {
    if call.action != Action::Command && call.polls.is_none() {
        // These tools throw when they fail.
        return (call, Ending::new(if is_complete { Outcome::Succeeded } else { Outcome::Unknown }, ""), None);
    }
    let result: Structured = Raw(&output).get();
    if !result.chunk.is_given() {
        // The script printed the output alone, and it completes whatever the exit code is.
        return (call, Ending::new(Outcome::Unknown, output), None);
    }
    let (printed, process) = (result.output.into_owned(), present(&result.process));
    match result.exit_code {
        Some(code) => (call, Ending::exited(code, printed), None),
        None => (call, Ending::new(Outcome::Unknown, printed), process),
    }
}
