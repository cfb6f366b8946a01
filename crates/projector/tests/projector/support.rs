//! Short ways to write events and to project them.

use std::collections::BTreeMap;

use envelope::{
    Action, Author, Draft, Envelope, Event, FileChange, Origin, Outcome, Plan, PlanStatus, Prompt, Provenance,
    Response, Timestamp, ToolUse, Usage,
};
use jiff::tz::TimeZone;
use projector::{Observations, Page, Session, project, render_ledger, render_note};

/// `second`s after 2026-03-02T09:00:00Z.
pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_772_442_000 + second).unwrap()
}

pub(crate) fn event(event: Event) -> Draft {
    Draft::new("agent", "s1", event).with_cwd("/work/shop")
}

pub(crate) fn prompt(text: &str) -> Draft {
    event(Event::PromptSubmitted(Prompt::new(text)))
}

pub(crate) fn said(text: &str) -> Draft {
    event(Event::ResponseCompleted(Response::new(text)))
}

pub(crate) fn called(id: &str, line: &str) -> Draft {
    event(Event::ToolCalled(ToolUse::new(Action::Command).with_target(line))).with_subject(id).with_source_tool("Bash")
}

pub(crate) fn ran(id: &str, line: &str, outcome: Outcome, output: &str) -> Draft {
    let call = ToolUse::new(Action::Command).with_target(line).with_outcome(outcome).with_output(output);
    event(Event::ToolFinished(call)).with_subject(id).with_source_tool("Bash")
}

pub(crate) fn edited(id: &str, path: &str, outcome: Outcome) -> Draft {
    let call = ToolUse::new(Action::Edit).with_target(path).with_changes(vec![FileChange::new(path)]);
    event(Event::ToolFinished(call.with_outcome(outcome))).with_subject(id).with_source_tool("Edit")
}

/// The drafts as the records of a transcript, a second apart unless they have a time.
pub(crate) fn transcript(drafts: impl IntoIterator<Item = Draft>) -> Vec<Envelope> {
    let record = |(draft, line): (Draft, i64)| {
        let record = format!("{line} {:?}", draft.event);
        let provenance = Provenance::new(Origin::Transcript).with_record(record).with_position(line.unsigned_abs());
        draft.with_provenance_ref(provenance).seal(at(line)).unwrap()
    };
    drafts.into_iter().zip(0..).map(record).collect()
}

/// The drafts as hooks that arrive days later, as in a replay.
pub(crate) fn hooks(drafts: impl IntoIterator<Item = Draft>) -> Vec<Envelope> {
    let hook = |(draft, second): (Draft, i64)| {
        let key = format!("{second} {:?}", draft.event);
        draft.with_idempotency_key(key).with_provenance_ref(Provenance::new(Origin::Hook)).seal(at(second)).unwrap()
    };
    drafts.into_iter().zip(500_000..).map(hook).collect()
}

pub(crate) fn observe(events: impl IntoIterator<Item = Envelope>) -> Vec<Observations> {
    let mut family: BTreeMap<String, Observations> = BTreeMap::new();
    for event in events {
        family.entry(event.source_session_id().into()).or_default().add(event);
    }
    family.into_values().collect()
}

pub(crate) fn session(events: impl IntoIterator<Item = Envelope>) -> Session {
    project(observe(events)).remove(0)
}

pub(crate) fn prompts(session: &Session) -> Vec<&str> {
    session.prompts().map(|prompt| prompt.text.as_str()).collect()
}

pub(crate) fn note(session: &Session) -> String {
    render_note(session, &Page::new(&session.place.name, &TimeZone::UTC, Some("agent --resume s1")))
}

pub(crate) fn ledger(session: &Session) -> String {
    render_ledger(session, &Page::new(&session.place.name, &TimeZone::UTC, None)).unwrap_or_default()
}

pub(crate) fn prompt_by(author: Author, text: &str) -> Draft {
    event(Event::PromptSubmitted(Prompt::new(text).with_author(author)))
}

pub(crate) fn plan(id: &str, status: PlanStatus, text: &str) -> Draft {
    event(Event::PlanUpdated(Plan::new(text).with_status(status))).with_subject(id)
}

pub(crate) fn used(reply: &str, output_tokens: u64) -> Draft {
    let usage = Usage::new().with_model("small").with_input_tokens(100_u64).with_output_tokens(output_tokens);
    event(Event::UsageReported(usage)).with_subject(reply)
}

pub(crate) fn status_line(drafts: impl IntoIterator<Item = Draft>) -> String {
    session(transcript(drafts)).digest(&TimeZone::UTC).status_line()
}
