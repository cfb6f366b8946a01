//! What stays of a pruned session: enough to write its note, its ledger and its lines in daily logs and briefings.

use envelope::Timestamp;
use inbox::files::{self, Durability};
use inbox::{LogId, Opening};
use jiff::tz::TimeZone;
use projector::internal::PrunedSession;
use projector::{Call, Page, Session};
use serde::{Deserialize, Serialize};

use super::Store;
use super::error::Error;
use super::lock::WriteLock;
use super::rules::under_rules;

/// More of a text than a note shows.
const TEXT_CHARS: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(crate) struct PrunedLog {
    /// It fixes the scope and the level if the session resumes.
    opening: Opening,
    /// The time of the last event that it stands for.
    pub through: Timestamp,
    pub session: PrunedSession,
}

impl PrunedLog {
    pub(crate) fn of(opening: Opening, mut session: Session, through: Timestamp, zone: &TimeZone) -> Self {
        let shown = |session: &Session| {
            let page = Page::new("project", zone, None);
            (projector::render_note(session, &page), projector::render_ledger(session, &page), session.digest(zone))
        };
        let whole = shown(&session);
        let reductions: [fn(&mut Session); 5] = [
            |session| {
                calls(session).filter(|call| call.outcome.ok() != Some(false)).for_each(|call| call.output = None)
            },
            |session| calls(session).for_each(|call| call.output = None),
            |session| session.turns.iter_mut().flat_map(|turn| &mut turn.prompts).for_each(|said| cut(&mut said.text)),
            |session| session.turns.iter_mut().flat_map(|turn| &mut turn.answers).for_each(|said| cut(&mut said.text)),
            drop_earlier_summaries,
        ];
        // Only the renderer knows what it needs, so each cut is tried against it.
        for reduce in reductions {
            let mut smaller = session.clone();
            reduce(&mut smaller);
            if shown(&smaller) == whole {
                session = smaller;
            }
        }
        Self { opening, through, session: session.into() }
    }
}

fn calls(session: &mut Session) -> impl Iterator<Item = &mut Call> {
    session.turns.iter_mut().flat_map(|turn| &mut turn.calls)
}

fn drop_earlier_summaries(session: &mut Session) {
    session.turns.iter_mut().rev().filter(|turn| turn.summary.is_some()).skip(1).for_each(|turn| turn.summary = None);
}

fn cut(text: &mut String) {
    if let Some((end, _)) = text.char_indices().nth(TEXT_CHARS) {
        text.replace_range(end.., "…");
    }
}

pub(crate) fn read_pruned(store: &Store, log: &LogId) -> Result<Option<PrunedLog>, Error> {
    let path = store.inbox().pruned_path(log);
    let Some(bytes) = files::read(&path)? else { return Ok(None) };
    let last_line = bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let parsed = serde_json::from_slice(last_line).map(Some);
    parsed.map_err(|_| Error::Unreadable {
        path,
        reason: "this record of a pruned session is damaged; restore it, or copy its note and delete it".into(),
    })
}

pub(crate) fn save_pruned(lock: &WriteLock, log: &LogId, pruned_log: &PrunedLog) -> Result<(), Error> {
    // The opening has a line to itself, so that a hook need read no further.
    let lines = serde_json::to_string(&pruned_log.opening)
        .and_then(|opening| Ok(format!("{opening}\n{}\n", serde_json::to_string(pruned_log)?)))?;
    Ok(files::replace(&lock.inbox().pruned_path(log), lines.as_bytes(), Durability::Synced)?)
}

/// The time up to which a session's events were pruned.
pub(crate) fn pruned_through(store: &Store, log: &LogId) -> Result<Option<Timestamp>, Error> {
    Ok(read_pruned(store, log)?.map(|pruned_log| pruned_log.through))
}

/// The whole of a session: what was pruned, followed by what its log holds now.
pub(crate) fn with_pruned(store: &Store, log: &LogId, live: Option<Session>) -> Result<Option<Session>, Error> {
    let Some(pruned_log) = read_pruned(store, log)? else { return Ok(live) };
    let mut session = under_rules(store, pruned_log.session)?.into_session();
    live.into_iter().for_each(|later| session.append(later));
    Ok(Some(session))
}

pub(crate) fn drop_pruned_events(lock: &WriteLock, log: &LogId) -> Result<(), Error> {
    if let Some(through) = pruned_through(lock, log)? {
        lock.inbox().retain(log, |event| event.is_some_and(|event| event.ts() > through))?;
    }
    Ok(())
}
