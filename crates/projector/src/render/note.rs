//! The session note: where the work stands, then how it got there.

use std::borrow::Cow;

use envelope::{Outcome, PlanStatus, StartedBy, TodoStatus};

use super::{Document, Page, clip, link, source_observation, turns, work};
use crate::derive::is_substantial;
use crate::markdown::{code, inline, quote, yaml};
use crate::status::Style;
use crate::text::{count, list, sentence, shorten};
use crate::{Ending, Plan, Session, Tokens, Turn};

const LAST_ANSWER_CHARS: usize = 4000;
const DOCUMENT_CHARS: usize = 16_000;
const LINE_CHARS: usize = 240;
const DECISION_CHARS: usize = 600;
const OBSERVATIONS_OF_A_KIND: usize = 50;

/// The note that lives at `<project>/sessions/<stem>.md`.
pub fn render_note(session: &Session, page: &Page) -> String {
    let stem = page.stem(session);
    let mut fields = vec![("project", yaml(page.project)), ("source", yaml(&session.source))];
    fields.extend(session.branch.as_deref().map(|branch| ("branch", yaml(branch))));
    fields.extend([("started", page.time(session.started)), ("last_active", page.time(session.last_active))]);
    fields.extend(usage(session));
    let last_answer = session.telling_turns().rev().find_map(Turn::answer);
    let mut evidence: Vec<String> = std::iter::once(session.key)
        .chain(session.test_runs().next_back().map(|run| run.key))
        .chain(session.commits().rfind(|commit| !commit.is_aside).map(|commit| commit.key))
        .chain(last_answer.map(|answer| answer.key))
        .map(|key| key.citation())
        .collect();
    evidence.dedup();

    let permalink = format!("{}/sessions/{stem}", page.project);
    let mut note = Document::new(&session.title, "session", &permalink, &fields, &evidence);
    body(&mut note, session, page);
    observations(&mut note, session);
    if session.calls().next().is_some() {
        note.block("## Relations");
        note.block(format!("- has_ledger [[{}]]", link(page.project, "ledgers", &stem)));
    }
    note.0
}

pub(super) fn body(note: &mut Document, session: &Session, page: &Page) {
    status_line(note, session, page);
    open_todos(note, session);
    decisions(note, session);
    plan(note, session.closing_plan());
    turns::write(note, session, page);
    plan(note, session.plan().filter(|plan| Some(*plan) != session.closing_plan()));
    if let Some(summary) = session.summary() {
        note.block("## Summary at the last compaction");
        note.block(quote(&clip(&summary.text, DOCUMENT_CHARS)));
    }
}

/// The front matter on who started it and what its own thread used.
fn usage(session: &Session) -> Vec<(&'static str, String)> {
    let mut fields =
        Vec::from_iter((session.started_by == StartedBy::Program).then(|| ("started_by", "program".into())));
    let used = session.total_usage();
    let (models, own, delegated) = (&used.models, used.tokens, used.subagents);
    if !models.is_empty() {
        fields.push((
            "models",
            format!("[{}]", Vec::from_iter(models.iter().map(|it| yaml(&it.replace(',', " ")))).join(", ")),
        ));
    }
    if own != Tokens::default() {
        fields.push(("input_tokens", own.input_tokens.to_string()));
        fields.push(("cached_input_tokens", own.cached_input_tokens.to_string()));
        fields.push(("output_tokens", own.output_tokens.to_string()));
    }
    if delegated != Tokens::default() {
        fields.push(("subagent_input_tokens", delegated.input_tokens.to_string()));
        fields.push(("subagent_output_tokens", delegated.output_tokens.to_string()));
    }
    fields.extend(used.cost_usd().map(|cost| ("cost_usd", format!("{cost:.4}"))));
    fields
}

fn status_line(note: &mut Document, session: &Session, page: &Page) {
    let digest = page.digest.map_or_else(|| Cow::Owned(session.digest(page.zone)), Cow::Borrowed);
    let style = Style::Markdown;
    let last = session.telling_turns().next_back();
    let stopped_at = last
        .filter(|_| digest.ending != Some(Ending::Answered))
        .and_then(|turn| turn.calls.last())
        .filter(|call| matches!(call.outcome, Outcome::Unknown | Outcome::Interrupted))
        .map(|call| format!("it stopped during {}", work::name_call(session, call)));
    // The title tells of the first.
    let latest = digest.requests.iter().skip(1).next_back().filter(|text| is_substantial(text) && text.contains(' '));
    let latest = latest.filter(|text| digest.unanswered.as_ref() != Some(text));
    let asked = latest.map(|text| format!("last asked: {}", style.quote(text)));
    let todos = (!session.todos.is_empty()).then(|| {
        format!("{} of {} completed", session.todos.len() - digest.open_todo_count, count(session.todos.len(), "to-do"))
    });
    let state = [digest.open_request(style), stopped_at, digest.tests(style), digest.changes(style)];
    let mut lines = Vec::from_iter(asked.iter().chain(state.iter().flatten()).chain(&todos).map(|it| sentence(it)));
    if state.iter().all(Option::is_none) {
        lines.push(digest.status_line_in(style));
    }
    if !session.pull_requests.is_empty() {
        let urls = list(session.pull_requests.iter().map(|request| code(&request.url)), 0);
        lines.push(format!("Pull request{}: {urls}.", if session.pull_requests.len() > 1 { "s" } else { "" }));
    }
    lines.extend(session.forked_from.as_deref().map(|parent| format!("Forked from session {}.", code(parent))));
    lines.extend(page.resume.map(|command| format!("Resume with {}.", code(command))));
    note.block("## Where it stands");
    note.list(lines);
    if let Some(answer) = turns::concluding_answer(session).filter(|_| session.closing_plan().is_none()) {
        note.block("Last answer:");
        note.block(quote(&clip(&answer.text, LAST_ANSWER_CHARS)));
    }
}

fn open_todos(note: &mut Document, session: &Session) {
    if session.open_todos().next().is_some() {
        note.block("## Open to-dos");
    }
    note.list(session.open_todos().map(|todo| {
        let state = if todo.status == TodoStatus::InProgress { " (in progress)" } else { "" };
        format!("{}{state}", inline(&shorten(&todo.text, LINE_CHARS)))
    }));
}

fn decisions(note: &mut Document, session: &Session) {
    if session.answered_questions().next().is_some() {
        note.block("## Decisions");
    }
    note.list(session.answered_questions().map(|(question, answer)| {
        let answer = Style::Markdown.quote(&shorten(answer, DECISION_CHARS));
        format!("{} → {answer}", inline(&shorten(question, LINE_CHARS)))
    }));
}

pub(super) fn plan(note: &mut Document, plan: Option<&Plan>) {
    let Some(plan) = plan.filter(|plan| !plan.text.is_empty()) else { return };
    note.block(if plan.status == PlanStatus::Accepted { "## Accepted plan" } else { "## Proposed plan" });
    note.block(quote(&clip(&plan.text, DOCUMENT_CHARS)));
}

fn observations(note: &mut Document, session: &Session) {
    note.block("## Observations");
    note.block(source_observation(&session.source, &session.id));
    let corrections = session.corrections().filter(|said| !said.text.trim().is_empty());
    observe(note, "correction", corrections.collect(), |said| inline(&shorten(&said.text, LINE_CHARS)));
    let commits = session.commits().filter(|commit| !commit.subject.is_empty());
    observe(note, "commit", commits.collect(), |commit| {
        inline(&format!("{} {}", commit.sha.as_deref().unwrap_or_default(), shorten(&commit.subject, LINE_CHARS)))
    });
    observe(note, "file", session.files_changed(), |file| inline(file));
}

fn observe<T>(note: &mut Document, category: &str, items: Vec<T>, describe: impl Fn(&T) -> String) {
    let left_out = items.len().saturating_sub(OBSERVATIONS_OF_A_KIND);
    for item in &items[left_out..] {
        note.line(format!("- [{category}] {}", describe(item)));
    }
    if left_out > 0 {
        note.line(format!("- and {}", count(left_out, &format!("more {category}"))));
    }
}
