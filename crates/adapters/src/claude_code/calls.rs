//! Joins a transcript's records of one tool call: its use, its result, and the end of what it left running.

use std::collections::VecDeque;

use envelope::{Action, Change, Draft, Outcome};
use serde::{Deserialize, Serialize};

use super::tools;
use super::wire::{Block, Line};
use crate::SideFiles;
use crate::call::{Call, Ending, Pending, Progress};
use crate::json::{Text, first_of};
use crate::scope::remember;
use crate::text::{element, replace_elements};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    #[serde(skip)]
    pub(super) pending: Pending,
    /// The id of each background command's process and of its call, which may end in a later turn.
    background: VecDeque<(String, String)>,
}

impl Calls {
    /// Reads a `tool_result` block. `is_subagent` says whether the file is a subagent's.
    pub(super) fn result(
        &mut self,
        line: &Line,
        block: &Block,
        side: &dyn SideFiles,
        is_subagent: bool,
        out: &mut Vec<Draft>,
    ) {
        let mut call = self.pending.take(&block.call).unwrap_or_else(|| Call::unseen(&block.call));
        let is_needed = block.is_error || call.keeps_output() || call.action == Action::Command || call.polls.is_some();
        let text = if is_needed { block.content.text() } else { Text::default() };
        let text = replace_elements(&text, &["system-reminder"], |_, _| "");

        let mut ending = if block.is_error { tools::failure(&text) } else { Ending::new(Outcome::Succeeded, &*text) };
        if block.is_error {
            ending.outcome = tools::stated_outcome(line).unwrap_or(ending.outcome);
        } else if call.action == Action::Agent && line.response.content.is_given() {
            ending.output = line.response.content.text();
        } else if text.ends_with("completed with no output)") && text.starts_with('(') {
            ending.output = Text::default();
        }
        if let Some(whole) = tools::persisted_output(&ending.output, side, is_subagent) {
            ending.output = whole.into();
        }
        if !block.is_error {
            tools::refine(&mut call, &line.response, &mut ending);
        }
        // A subagent's file has no structured results.
        if let Some(file) = call.changes.first_mut().filter(|_| block.content.0.starts_with("\"File created ")) {
            file.change = Change::Created;
        }

        let background = tools::background_task(&line.response, &text).filter(|_| !block.is_error);
        call.finish(if background.is_some() { Ending::default() } else { ending }, out);
        if let Some(process) = background {
            remember(&mut self.background, (process.into(), call.id.clone()));
            call.progress = Progress::Running { process: process.into(), output: String::new() };
            self.pending.add(call);
        } else if let Some(process) = &call.polls
            && let Some(ending) = tools::background_ending(&text)
            && let Some(mut command) = self.started(process, "")
        {
            command.finish(ending, out);
        }
    }

    /// Ends the background command that a task notification tells of.
    pub(super) fn notified(&mut self, text: &str, out: &mut Vec<Draft>) {
        if !super::prompt::is_notification(text) || element(text, "summary").starts_with("Agent ") {
            return;
        }
        let process = first_of([element(text, "task-id"), element(text, "shell-id")]);
        if let Some(ending) = tools::background_ending(text)
            && let Some(mut call) = self.started(process, element(text, "tool-use-id"))
        {
            call.finish(ending, out);
            // A poll may yet bring its output.
            if matches!(call.progress, Progress::Running { .. }) {
                self.pending.add(call);
            }
        }
    }

    /// The command that started `process`. If it was not seen, it is known by `id`.
    fn started(&mut self, process: &str, id: &str) -> Option<Call> {
        self.pending.take_running(process).map(|(call, _)| call).or_else(|| {
            let known = self.background.iter().rfind(|(known, _)| known == process);
            let mut call = Call::unseen(known.map_or(id, |(_, id)| id));
            call.action = Action::Command;
            (!call.id.is_empty()).then_some(call)
        })
    }
}
