//! Whether a compaction's summary may keep its text. It retells the whole conversation, with all that was kept out.

use std::ops::ControlFlow;

use envelope::{Envelope, Event, Origin};
use inbox::{LogId, Removal, Rule};
use redact::{Level, PRIVATE_RULE, Redacted};

use crate::{Capture, Error};

/// A session with more forebears than this is not vouched for.
const MAX_FOREBEARS: usize = 32;

/// Whether a summary would give away something of this session or its forebears. `batch` is not in the log yet.
pub(crate) fn gives_away(capture: &Capture, id: &LogId, origin: Origin, batch: &[Redacted]) -> bool {
    // What cannot be checked is not stored.
    check(capture, id, origin, batch).unwrap_or(true)
}

fn check(capture: &Capture, id: &LogId, origin: Origin, batch: &[Redacted]) -> Result<bool, Error> {
    let (stores, mut history) = (capture.scopes()?, History::default());
    batch.iter().for_each(|event| history.add(event.envelope()));
    let mut id = id.clone();
    for _ in 0..MAX_FOREBEARS {
        for store in &stores {
            if has_lost_something(store, &id)? {
                return Ok(true);
            }
            history.read(store, &id)?;
        }
        // Only its transcript tells what a fork has copied, and that may not have been read yet.
        if history.has_private_text || history.is_fork && origin == Origin::Hook {
            return Ok(true);
        }
        match history.parent.take().map(|(source, parent)| capture.log_id(&source, &parent)) {
            Some(parent) if parent != id => id = parent,
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn has_lost_something(store: &Capture, id: &LogId) -> Result<bool, Error> {
    let restricts = |rule: &Rule| match rule {
        Rule::Ceiling(level) => *level < Some(Level::Summary),
        rule => matches!(rule, Rule::Forgotten | Rule::Excluded),
    };
    let is_from_it = |removal: &Removal| {
        let (Removal::Forgotten { log } | Removal::Dropped { log, .. } | Removal::Scrubbed { log, .. }) = removal;
        log == id
    };
    let inbox = store.inbox();
    Ok(inbox.controls(id)?.iter().any(|control| restricts(&control.rule))
        || inbox.pruned_path(id).exists()
        || inbox.record_limits()?.has_limited(id)
        || inbox.root().exists() && inbox.removals(0)?.0.iter().any(is_from_it))
}

#[derive(Default)]
struct History {
    has_private_text: bool,
    is_fork: bool,
    /// Its source and session.
    parent: Option<(String, String)>,
}

impl History {
    fn read(&mut self, store: &Capture, id: &LogId) -> Result<(), Error> {
        let words = [format!("\"{PRIVATE_RULE}\""), "\"session_started\"".to_owned()];
        let is_damaged = store.inbox().scan(id, u64::MAX, |line| {
            // Few lines are worth parsing.
            let line = std::str::from_utf8(line).ok().filter(|line| words.iter().any(|word| line.contains(word)));
            line.and_then(|line| serde_json::from_str(line).ok()).inspect(|event| self.add(event));
            ControlFlow::Continue(())
        })?;
        self.has_private_text |= is_damaged;
        Ok(())
    }

    fn add(&mut self, event: &Envelope) {
        let rules = event.redaction_status().map_or(&[][..], |status| &status.rules);
        self.has_private_text |= rules.iter().any(|rule| rule == PRIVATE_RULE);
        if let Event::SessionStarted(start) = event.event() {
            self.is_fork |= start.forked_from.is_some() || start.trigger.as_deref() == Some("fork");
            if let Some(parent) = &start.forked_from {
                self.parent = Some((event.source().to_owned(), parent.clone()));
            }
        }
    }
}
