//! The tool ledger: every call, why it was made, how it ended and what it changed.

use std::collections::HashMap;

use envelope::{Key, Outcome, Timestamp};
use jiff::tz::TimeZone;

use super::work::{describe_edits, test_result};
use super::{Document, Page, heading, link, source_observation};
use crate::checkpoint::{call_marks, settled_turns};
use crate::markdown::{code, fence, fits_span, inline, yaml};
use crate::status::Style;
use crate::text::{count, shorten};
use crate::{Call, Session, Turn};

/// A longer target goes in a fence.
const SPAN_BYTES: usize = 160;
const LINE_CHARS: usize = 200;

/// The ledger that lives at `<project>/ledgers/<stem>.md`, or `None` if the session made no calls.
pub fn render_ledger(session: &Session, page: &Page) -> Option<String> {
    let mut evidence = vec![session.calls().next()?.key.citation(), session.calls().next_back()?.key.citation()];
    evidence.dedup();
    let stem = page.stem(session);
    let fields = [("project", yaml(page.project)), ("started", page.time(session.started))];
    let (title, permalink) = (format!("Tool ledger: {}", session.title), format!("{}/ledgers/{stem}", page.project));
    let mut ledger = Document::new(&title, "tool_ledger", &permalink, &fields, &evidence);

    let ended = |ok: Option<bool>| call_marks(session).filter(|call| call.outcome.ok() == ok).count();
    let tallies = [(ended(Some(true)), "succeeded"), (ended(Some(false)), "did not"), (ended(None), "unknown")];
    let tallies: Vec<String> = tallies.iter().filter(|(n, _)| *n > 0).map(|(n, how)| format!("{n} {how}")).collect();
    let calls = count(call_marks(session).count(), "call");
    ledger.block(format!("{calls}: {}. Each is followed by the key of its event.", tallies.join(", ")));

    ledger.0.push_str(&session.settled.ledger);
    let mut sections = LedgerSections::after_settled(session, page.zone);
    for (index, turn) in session.turns.iter().enumerate().skip(settled_turns(session)) {
        ledger.0.push_str(&sections.next(index, turn));
    }
    ledger.block("## Observations");
    ledger.block(source_observation(&session.source, &session.id));
    ledger.block("## Relations");
    ledger.block(format!("- ledger_of [[{}]]", link(page.project, "sessions", &stem)));
    Some(ledger.0)
}

/// Writes each turn's part of the ledger, in order.
pub(crate) struct LedgerSections<'a> {
    session: &'a Session,
    page: Page<'a>,
    roles: HashMap<&'a str, &'a str>,
    previous: Timestamp,
}

impl<'a> LedgerSections<'a> {
    pub(crate) fn after_settled(session: &'a Session, zone: &'a TimeZone) -> Self {
        let subagents = session.turns.iter().flat_map(|turn| &turn.subagents);
        let roles = subagents.filter_map(|agent| Some((agent.id.as_deref()?, agent.role.as_deref()?))).collect();
        let last = session.turns[..settled_turns(session)].iter().rfind(|turn| !turn.calls.is_empty());
        Self {
            session,
            page: Page::new("", zone, None),
            roles,
            previous: last.map_or(session.started, |it| it.started),
        }
    }

    pub(crate) fn next(&mut self, index: usize, turn: &Turn) -> String {
        let mut ledger = Document(String::new());
        if turn.calls.is_empty() {
            return ledger.0;
        }
        let previous = std::mem::replace(&mut self.previous, turn.started);
        ledger.block(format!("## {}. {} · {}", index + 1, heading(turn), self.page.clock(turn.started, previous)));
        ledger.line("");
        let mut effects = effects(turn);
        let mut last_reason = None;
        for call in &turn.calls {
            entry(&mut ledger, self.session, call, &self.page, &self.roles);
            match call.reason.as_deref() {
                Some(_) if call.reason.as_deref() == last_reason => ledger.line("  - Why: as above"),
                Some(reason) => ledger.line(format!("  - Why: {}", inline(&shorten(reason, LINE_CHARS)))),
                None => {}
            }
            last_reason = call.reason.as_deref();
            for effect in effects.remove(&call.key).unwrap_or_else(|| complaint(call).into_iter().collect()) {
                ledger.line(format!("  - {effect}"));
            }
        }
        ledger.0
    }
}

fn entry(ledger: &mut Document, session: &Session, call: &Call, page: &Page, roles: &HashMap<&str, &str>) {
    let time = page.zone.to_datetime(call.ts).time();
    let mut line = format!("- {:02}:{:02}:{:02} {}", time.hour(), time.minute(), time.second(), inline(&call.name));
    let fits = |target: &&str| target.len() <= SPAN_BYTES && fits_span(target) && !target.contains("  ");
    let target = session.shown_target(call);
    let target = target.as_deref().map(str::trim);
    if let Some(target) = target.filter(fits) {
        line.extend([" ", &code(target)]);
    }
    if let Some(agent) = call.agent.as_deref() {
        line.extend([" by subagent ", &inline(roles.get(agent).unwrap_or(&agent))]);
    }
    line.push_str(match call.outcome {
        Outcome::Succeeded if call.exit_code == Some(1) => " → no match",
        Outcome::Succeeded => " → ok",
        Outcome::Failed => " → **failed**",
        Outcome::Denied => " → **denied**",
        Outcome::Invalid => " → **invalid**",
        Outcome::Interrupted => " → **interrupted**",
        _ => " → unknown",
    });
    line.extend(call.exit_code.filter(|&status| status != 0).map(|status| format!(", exit {status}")));
    line.extend([" · ", &call.key.citation()]);
    ledger.line(line);
    if let Some(target) = target.filter(|target| !fits(target)) {
        ledger.line(fence(target, "  "));
    }
}

/// The lines on what each call changed, tested and committed.
fn effects(turn: &Turn) -> HashMap<Key, Vec<String>> {
    let edits = turn.edits.iter().map(|edit| (edit.key, format!("Changed {}", describe_edits(&[edit]))));
    let tests = turn.test_runs.iter().map(|run| {
        let said: Vec<String> = run.summary.iter().chain(&run.error).map(|said| code(said)).collect();
        let colon = if said.is_empty() { "" } else { ": " };
        (run.key, format!("Tests {}{colon}{}", test_result(run.outcome), said.join(", ")))
    });
    let commits =
        turn.commits.iter().map(|commit| (commit.key, format!("Committed{}", Style::Markdown.commit(commit))));
    let mut effects: HashMap<Key, Vec<String>> = HashMap::new();
    for (key, line) in edits.chain(tests).chain(commits) {
        effects.entry(key).or_default().push(line);
    }
    effects
}

/// Why a call did not work. A command says so last, and a harness first.
fn complaint(call: &Call) -> Option<String> {
    let output = call.output.as_deref().filter(|_| call.outcome.ok() == Some(false))?;
    let said = if call.exit_code.is_some() { output.trim_end().lines().next_back()? } else { output };
    Some(format!("Said: {}", code(&shorten(said, LINE_CHARS))))
}
