//! A session, or one turn of it, for an agent to read: without what a note holds for the vault's sake.

use envelope::Action;
use jiff::tz::TimeZone;

use super::{Document, Page, heading, note, turns, work};
use crate::derive::first_error;
use crate::markdown::{code, inline, quote, verbatim};
use crate::status::Style;
use crate::text::{count, shorten};
use crate::{Call, Session, Turn};

const ERROR_CHARS: usize = 240;

/// Where the session's work stands, and then its turns. `my_notes` is what a person added to its note.
pub fn render_account(session: &Session, project: &str, zone: &TimeZone, my_notes: &str) -> String {
    let mut text = Document(format!("# {}\n", inline(&session.title)));
    let branch = session.branch.as_ref().map(|branch| format!(" · branch {}", code(branch))).unwrap_or_default();
    let (started, turns) = (zone.to_datetime(session.started).strftime("%F %R"), count(session.turns.len(), "turn"));
    text.line(format!("{started} · {} · {}{branch} · {turns}", inline(&session.source), inline(project)));
    if !my_notes.is_empty() {
        text.block("## My notes");
        text.block(quote(my_notes));
    }
    note::body(&mut text, session, &Page::new(project, zone, None));
    text.0
}

/// All that was said in the turn with this number, from 1, and what was done. The long lists come last.
pub fn render_turn(session: &Session, number: usize, zone: &TimeZone) -> Option<String> {
    let turn = session.turns.get(number.checked_sub(1)?)?;
    let (started, undone) = (zone.to_datetime(turn.started), turns::undone(turn));
    let (total, title) = (session.turns.len(), inline(&session.title));
    let mut text = Document(format!("# Turn {number} of {total}{undone} · {} · {title}\n", started.strftime("%F %R")));
    match &turn.handoff {
        Some(handoff) if turn.is_from_agent() => section(&mut text, "Asked by an agent:", &handoff.text),
        None if turns::typed(turn).next().is_some() => {}
        _ => text.block(heading(turn)),
    }
    for (label, prompt) in turns::typed(turn) {
        text.block(label.unwrap_or("Asked:"));
        text.block(verbatim(&prompt.text));
    }
    text.list(work::in_full(session, turn, std::iter::empty()));
    let decided = turn.questions.iter().filter(|asked| asked.is_decided);
    text.list(decided.map(|asked| {
        let [question, reply] = [&asked.text, &asked.reply].map(|said| said.as_deref().unwrap_or_default());
        format!("Decided: {} → {}", inline(question), Style::Markdown.quote(reply))
    }));
    for answer in turn.answers.iter().filter(|answer| turn.plans.iter().all(|plan| plan.key != answer.key)) {
        section(&mut text, if answer.is_aside { "After a notification:" } else { "Answer:" }, &answer.text);
    }
    // Each is a revision of the one before.
    note::plan(&mut text, turn.plans.last());
    let steps = steps(session, turn);
    if !steps.is_empty() {
        text.block("## Step by step");
    }
    text.list(steps);
    for report in turn.subagents.iter().filter_map(|agent| agent.report.as_ref()) {
        section(&mut text, "## A subagent's report", report);
    }
    section(&mut text, "## Summary at the compaction", turn.summary.as_ref().map_or("", |summary| &summary.text));
    Some(text.0)
}

fn section(text: &mut Document, label: &str, said: &str) {
    if !said.trim().is_empty() {
        text.block(label);
        text.block(quote(said));
    }
}

/// The agent's remarks, its commands, and its other calls that failed, in order.
fn steps(session: &Session, turn: &Turn) -> Vec<String> {
    let remarks =
        turn.remarks.iter().map(|remark| (remark.ts, format!("Noted: {}", Style::Markdown.quote(&remark.text))));
    let calls = turn.calls.iter().filter(|call| call.action == Action::Command || call.outcome.ok() == Some(false));
    let mut steps = Vec::from_iter(remarks.chain(calls.map(|call| (call.ts, step(session, turn, call)))));
    steps.sort_by_key(|(ts, _)| *ts);
    steps.dedup_by(|one, other| one.1 == other.1);
    steps.into_iter().map(|(_, step)| step).collect()
}

fn step(session: &Session, turn: &Turn, call: &Call) -> String {
    let (name, test) = (work::name_call(session, call), turn.test_runs.iter().find(|run| run.key == call.key));
    if test.map_or(call.outcome, |run| run.outcome).ok() != Some(false) {
        return name;
    }
    let output = call.output.as_deref().unwrap_or_default();
    let error = first_error(output).or_else(|| output.lines().rfind(|line| !line.trim().is_empty()).map(Into::into));
    format!(
        "{name} failed{}",
        error.map(|error| format!(": {}", code(&shorten(&error, ERROR_CHARS)))).unwrap_or_default()
    )
}
