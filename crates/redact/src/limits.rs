//! How much of each field a level keeps.

use envelope::{Action, Draft, Event, Outcome, TextVisitor, ToolUse};
use serde_json::Value;

use crate::{Level, Policy, clip, heredoc};

const KB: usize = 1024;
/// The longest path, title, reason or other label.
const LABEL: usize = KB;
const MAX_CHANGES: usize = 500;
const MAX_TODOS: usize = 100;
const MAX_EVIDENCE: usize = 100;

/// The limits that a user set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overrides {
    text: Option<usize>,
    input: Option<usize>,
    output: Option<usize>,
}

impl Overrides {
    pub(crate) fn of(policy: &Policy) -> Self {
        Self { text: policy.max_text_bytes, input: policy.max_input_bytes, output: policy.max_output_bytes }
    }
}

/// Drops what the `summary` level never keeps. This comes before the scan, which then need not read it.
pub(crate) fn drop_contents(call: &mut ToolUse) {
    if call.action != Action::Other {
        call.input = None;
    }
    if matches!(call.action, Action::Read | Action::Edit) && call.outcome.ok() != Some(false) {
        call.output = None;
    }
}

/// Clips a draft, and counts what it cut.
pub(crate) struct Clipper {
    is_full: bool,
    overrides: Overrides,
    cut: usize,
}

impl Clipper {
    /// Returns the bytes cut.
    pub(crate) fn run(draft: &mut Draft, level: Level, overrides: Overrides) -> usize {
        let mut clipper = Self { is_full: level == Level::Full, overrides, cut: 0 };
        // The long fields have limits of their own, so they are set aside while all the others get a label's.
        let long: Vec<_> = clipper.long_fields(&mut draft.event).map(|(text, _)| std::mem::take(text)).collect();
        let input = call_of(&mut draft.event).and_then(|call| call.input.take());
        clipper.shorten_lists(&mut draft.event);
        draft.visit_text(&mut clipper);
        for ((field, _), text) in clipper.long_fields(&mut draft.event).zip(long) {
            *field = text;
        }
        if let Some(call) = call_of(&mut draft.event) {
            call.input = input;
            clipper.call(call);
        }
        clipper.cut + clipper.long_fields(&mut draft.event).map(|(text, limit)| clip::text(text, limit)).sum::<usize>()
    }

    fn by_level(&self, summary: usize, full: usize) -> usize {
        if self.is_full { full } else { summary }
    }

    fn input_limit(&self) -> usize {
        self.overrides.input.unwrap_or(self.by_level(2 * KB, 64 * KB))
    }

    fn output_limit(&self, call: &ToolUse) -> usize {
        let summary = match (call.outcome, call.action) {
            (_, Action::Agent) => 4 * KB,
            (Outcome::Failed, _) => 3000,
            (_, Action::Search | Action::Web) => 450,
            _ => 900,
        };
        self.overrides.output.unwrap_or(self.by_level(summary, 64 * KB))
    }

    fn long_fields<'a>(&self, event: &'a mut Event) -> impl Iterator<Item = (&'a mut String, usize)> + use<'a> {
        let text = self.overrides.text.unwrap_or(self.by_level(16 * KB, 256 * KB));
        let (input, mut limits) = (self.input_limit(), [text; 2]);
        let fields = match event {
            Event::PromptSubmitted(prompt) => [Some(&mut prompt.text), None],
            Event::ResponseCompleted(response) => [Some(&mut response.text), None],
            Event::CorrectionGiven(correction) => [Some(&mut correction.text), None],
            Event::PlanUpdated(plan) => [Some(&mut plan.text), None],
            Event::CompactionFinished(summary) => [Some(&mut summary.text), None],
            Event::MemoryProposed(proposal) => [Some(&mut proposal.text), None],
            Event::MemoryDecided(decision) => [Some(&mut decision.text), decision.original.as_mut()],
            Event::SubagentStarted(agent) | Event::SubagentFinished(agent) => {
                [agent.task.as_mut(), agent.report.as_mut()]
            }
            Event::Elicitation(asked) => [asked.question.as_mut(), asked.answer.as_mut()],
            Event::TestRan(run) => {
                limits = [input; 2];
                [Some(&mut run.command), run.summary.as_mut()]
            }
            Event::ToolCalled(call) | Event::ToolFinished(call) => {
                let is_path = matches!(call.action, Action::Read | Action::Edit);
                limits = [if is_path { LABEL } else { input }, self.output_limit(call)];
                [call.target.as_mut(), call.output.as_mut()]
            }
            _ => [None, None],
        };
        fields.into_iter().zip(limits).filter_map(|(field, limit)| Some((field?, limit)))
    }

    fn call(&mut self, call: &mut ToolUse) {
        let limit = self.input_limit();
        self.cut += call.input.as_mut().map_or(0, |input| clip::json(input, limit));
        if let (Action::Command, Some(line), false) = (call.action, &mut call.target, self.is_full) {
            // A commit's message is no file, and its first line is what a note quotes.
            let limit = |opener: &str| if opener.contains("git commit") { 900 } else { 180 };
            heredoc::edit_bodies(line, |opener, body| self.cut += clip::text(body, limit(opener)));
        }
    }

    fn shorten_lists(&mut self, event: &mut Event) {
        match event {
            Event::ToolCalled(call) | Event::ToolFinished(call) => {
                let mut room = self.by_level(64 * KB, 256 * KB);
                let fitting = call.changes.iter().take(MAX_CHANGES).take_while(|change| {
                    let paths = change.path.as_str().len() + change.moved_to.as_ref().map_or(0, |to| to.as_str().len());
                    room = room.saturating_sub(paths.min(2 * LABEL) + if change.extra.is_empty() { 0 } else { 4 * KB });
                    room > 0
                });
                let kept = fitting.count();
                self.cut += call.changes.drain(kept..).map(|change| change.path.as_str().len()).sum::<usize>();
            }
            Event::TodosUpdated(list) => {
                let kept = list.todos.len().min(MAX_TODOS);
                self.cut += list.todos.drain(kept..).filter_map(|todo| todo.text).map(|text| text.len()).sum::<usize>();
            }
            Event::MemoryProposed(proposal) => {
                let kept = proposal.evidence.len().min(MAX_EVIDENCE);
                self.cut += proposal.evidence.drain(kept..).map(|key| key.len()).sum::<usize>();
                let kept = proposal.quotes.len().min(MAX_EVIDENCE);
                self.cut += proposal.quotes.drain(kept..).map(|quote| quote.text.len()).sum::<usize>();
            }
            _ => {}
        }
    }
}

impl TextVisitor for Clipper {
    fn text(&mut self, text: &mut String) {
        self.cut += clip::text(text, LABEL);
    }

    fn json(&mut self, value: &mut Value) {
        self.cut += clip::json(value, self.by_level(4 * KB, 64 * KB));
    }
}

pub(crate) fn call_of(event: &mut Event) -> Option<&mut ToolUse> {
    match event {
        Event::ToolCalled(call) | Event::ToolFinished(call) => Some(call),
        _ => None,
    }
}
