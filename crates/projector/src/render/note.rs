//! The session note: where the work stands, then how it got there.

use envelope::Outcome;

use super::{Document, Page, fits_heading, heading, link, source_observation, work};
use crate::markdown::{code, inline, quote, verbatim, yaml};
use crate::standing::Style;
use crate::text::{count, head, sentence, shorten};
use crate::{Ending, Session, Turn};

/// A longer session is told in full only at its start and its end.
const FULL_TURNS: usize = 30;
const OPENING_TURNS: usize = 3;
const CLOSING_TURNS: usize = 12;
const PROMPT_CHARS: usize = 1500;
const ANSWER_CHARS: usize = 1200;
const LAST_ANSWER_CHARS: usize = 4000;
const LINE_CHARS: usize = 240;
const OBSERVATIONS_OF_A_KIND: usize = 50;

/// The note that lives at `<project>/sessions/<stem>.md`.
pub fn render_note(session: &Session, page: &Page) -> String {
    let stem = page.stem(session);
    let mut fields = vec![("project", yaml(page.project)), ("source", yaml(&session.source))];
    fields.extend(session.branch.as_deref().map(|branch| ("branch", yaml(branch))));
    fields.extend([("started", page.time(session.started)), ("last_active", page.time(session.last_active))]);
    let last_answer = session.kept_turns().rev().find_map(|turn| turn.answers.last());
    let mut evidence: Vec<String> = std::iter::once(session.key)
        .chain(session.test_runs().next_back().map(|run| run.key))
        .chain(session.commits().next_back().map(|commit| commit.key))
        .chain(last_answer.map(|answer| answer.key))
        .map(|key| key.citation())
        .collect();
    evidence.dedup();

    let permalink = format!("{}/sessions/{stem}", page.project);
    let mut note = Document::new(&session.title, "session", &permalink, &fields, &evidence);
    standing(&mut note, session, page);
    turns(&mut note, session, page);
    observations(&mut note, session);
    if session.calls().next().is_some() {
        note.block("## Relations");
        note.block(format!("- has_ledger [[{}]]", link(page.project, "ledgers", &stem)));
    }
    note.0
}

/// The turn whose answer opens the note: the last, if it has one.
fn concluding_turn(session: &Session) -> Option<&Turn> {
    let has_answer = |turn: &&Turn| turn.answers.last().is_some_and(|answer| !answer.text.trim().is_empty());
    session.kept_turns().next_back().filter(has_answer)
}

fn standing(note: &mut Document, session: &Session, page: &Page) {
    let digest = session.digest(page.zone);
    let style = Style::Markdown;
    let last = session.kept_turns().next_back();
    let stopped_at = last
        .filter(|turn| turn.ending != Ending::Answered)
        .and_then(|turn| turn.calls.last())
        .filter(|call| matches!(call.outcome, Outcome::Unknown | Outcome::Interrupted))
        .map(|call| format!("it stopped during {}", work::name_call(call)));
    let state = [digest.open_request(style), stopped_at, digest.tests(style), digest.changes(style)];
    let mut lines: Vec<String> = state.into_iter().flatten().map(|clause| sentence(&clause)).collect();
    if lines.is_empty() {
        lines.push(digest.standing_in(style));
    }
    lines.extend(session.forked_from.as_deref().map(|parent| format!("Forked from session {}.", code(parent))));
    lines.extend(page.resume.map(|command| format!("Resume with {}.", code(command))));
    note.block("## Where it stands");
    note.list(lines);
    if let Some(answer) = concluding_turn(session).and_then(|turn| turn.answers.last()) {
        note.block("Last answer:");
        note.block(quote(&clip(&answer.text, LAST_ANSWER_CHARS)));
    }
}

fn turns(note: &mut Document, session: &Session, page: &Page) {
    let total = session.turns.len();
    if total == 0 {
        return;
    }
    let brief = if total > FULL_TURNS { OPENING_TURNS..total - CLOSING_TURNS } else { 0..0 };
    let concluding = concluding_turn(session);
    let mut previous = session.started;
    note.block("## Turns");
    for (index, turn) in session.turns.iter().enumerate() {
        let undone = if turn.is_reverted() { " (reverted)" } else { "" };
        let name = format!("{}. {}{undone}", index + 1, heading(turn));
        if !brief.contains(&index) {
            note.block(format!("### {name} · {}", page.clock(turn.started, previous)));
            full_turn(note, turn, concluding.is_some_and(|last| std::ptr::eq(last, turn)));
            previous = turn.started;
            continue;
        }
        if index == brief.start {
            note.block(format!("### Turns {} to {}, in brief", brief.start + 1, brief.end));
            note.line("");
        }
        note.line(name + &work::in_brief(turn));
    }
}

fn full_turn(note: &mut Document, turn: &Turn, concludes: bool) {
    for (index, prompt) in turn.prompts.iter().enumerate().filter(|(_, prompt)| !prompt.text.trim().is_empty()) {
        if index > 0 {
            note.block("Added while the agent worked:");
        } else if fits_heading(&prompt.text) {
            continue;
        }
        note.block(verbatim(&clip(&prompt.text, PROMPT_CHARS)));
    }
    note.list(work::in_full(turn));
    let earlier = &turn.answers[..turn.answers.len() - usize::from(concludes)];
    for answer in earlier.iter().filter(|answer| !answer.text.trim().is_empty()) {
        note.block("Answer:");
        note.block(quote(&clip(&answer.text, ANSWER_CHARS)));
    }
    if concludes {
        note.block("The last answer is at the top.");
    }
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

/// The start of a long text, cut at a line or a word. Nothing in it depends on the rest, so a prune can drop that.
fn clip(text: &str, limit: usize) -> String {
    let text = text.trim_end().trim_start_matches('\n');
    let kept = head(text, limit);
    if kept.len() == text.len() {
        return text.into();
    }
    let end = ['\n', ' '].iter().find_map(|&gap| kept.rfind(gap).filter(|&at| at > kept.len() / 2));
    format!("{}\n… and more", kept[..end.unwrap_or(kept.len())].trim_end())
}
