//! What stays of a pruned session: enough to write its note, its ledger and its lines in daily logs and briefings.

use envelope::Timestamp;
use inbox::files::{self, Durability};
use inbox::{LogId, Opening};
use jiff::tz::TimeZone;
use projector::internal::PrunedSession;
use projector::{Call, Page, Session};
use serde::{Deserialize, Serialize};

use crate::{Engine, Error};

/// More of a text than a note shows.
const TEXT_CHARS: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(super) struct Remains {
    /// It fixes the scope and the level if the session resumes.
    opening: Opening,
    /// The time of the last event that it stands for.
    pub through: Timestamp,
    pub session: PrunedSession,
}

impl Remains {
    pub(super) fn of(opening: Opening, mut session: Session, through: Timestamp, zone: &TimeZone) -> Self {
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

impl Engine {
    pub(super) fn remains(&self, log: &LogId) -> Result<Option<Remains>, Error> {
        let path = self.inbox().pruned_path(log);
        let Some(bytes) = files::read(&path)? else { return Ok(None) };
        let last_line = bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let parsed = serde_json::from_slice(last_line).map(Some);
        parsed.map_err(|_| Error::Unreadable {
            path,
            reason: "this record of a pruned session is damaged; restore it, or copy its note and delete it".into(),
        })
    }

    pub(super) fn save_remains(&self, log: &LogId, remains: &Remains) -> Result<(), Error> {
        // The opening has a line to itself, so that a hook need read no further.
        let lines = serde_json::to_string(&remains.opening)
            .and_then(|opening| Ok(format!("{opening}\n{}\n", serde_json::to_string(remains)?)))
            .map_err(|error| Error::Refused(error.to_string()))?;
        Ok(files::replace(&self.inbox().pruned_path(log), lines.as_bytes(), Durability::Synced)?)
    }

    /// The time up to which a session's events were pruned.
    pub(crate) fn pruned_through(&self, log: &LogId) -> Result<Option<Timestamp>, Error> {
        Ok(self.remains(log)?.map(|remains| remains.through))
    }

    /// The whole of a session: what was pruned, followed by what its log holds now.
    pub(crate) fn with_remains(&self, log: &LogId, live: Option<Session>) -> Result<Option<Session>, Error> {
        let Some(remains) = self.remains(log)? else { return Ok(live) };
        let mut session = self.under_rules(remains.session)?.into_session();
        live.into_iter().for_each(|later| session.append(later));
        Ok(Some(session))
    }

    pub(super) fn drop_pruned_events(&self, log: &LogId) -> Result<(), Error> {
        if let Some(through) = self.pruned_through(log)? {
            self.inbox().retain(log, |event| event.is_some_and(|event| event.ts() > through))?;
        }
        Ok(())
    }
}
