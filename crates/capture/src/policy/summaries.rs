//! Whether a compaction's summary may keep its text. It retells the whole conversation, with all that was kept out.

use std::ops::ControlFlow;

use envelope::{Envelope, Event, Origin};
use inbox::{Inbox, LogId, Removal, Rule};
use redact::{Level, PRIVATE_RULE, Redacted};

use super::store::Store;
use super::user::UserPolicy;
use crate::Error;

/// A summary loses its text if its session has more ancestors than this.
const MAX_ANCESTORS: usize = 32;

/// Whether a summary would reveal something that was withheld from this session or from those it was forked from.
/// `batch` is not in the log yet.
pub(crate) fn would_leak(user: &UserPolicy, store: &Store, id: &LogId, origin: Origin, batch: &[Redacted]) -> bool {
    let checked = check(user, store, id, origin, batch);
    match &checked {
        Ok(false) => {}
        Ok(true) => log::debug!("{id}: a summary loses its text, because it may retell what was withheld"),
        Err(error) => log::debug!("{id}: a summary loses its text, because it cannot be checked: {error}"),
    }
    checked.unwrap_or(true)
}

fn check(user: &UserPolicy, store: &Store, id: &LogId, origin: Origin, batch: &[Redacted]) -> Result<bool, Error> {
    let (stores, mut history) = (store.all(user)?, History::default());
    batch.iter().for_each(|event| history.add(event.envelope()));
    let mut id = id.clone();
    for _ in 0..MAX_ANCESTORS {
        for store in &stores {
            if has_lost_something(&store.inbox, &id)? {
                return Ok(true);
            }
            history.read(&store.inbox, &id)?;
        }
        // Only its transcript tells what a fork has copied, and that may not have been read yet.
        if history.has_private_text || history.is_fork && origin == Origin::Hook {
            return Ok(true);
        }
        match history.parent.take().map(|(source, parent)| user.log_id(&source, &parent)) {
            Some(parent) if parent != id => id = parent,
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn has_lost_something(inbox: &Inbox, id: &LogId) -> Result<bool, Error> {
    let restricts = |rule: &Rule| match rule {
        Rule::Ceiling(level) => *level < Some(Level::Summary),
        rule => matches!(rule, Rule::Forgotten | Rule::Excluded),
    };
    let is_from_it = |removal: &Removal| removal.log() == id;
    Ok(inbox.controls(id)?.iter().any(|control| restricts(&control.rule))
        || inbox.pruned_path(id).exists()
        || inbox.has_limited_copies(id)?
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
    fn read(&mut self, inbox: &Inbox, id: &LogId) -> Result<(), Error> {
        let words = [format!("\"{PRIVATE_RULE}\""), "\"session_started\"".to_owned()];
        let is_damaged = inbox.scan(id, u64::MAX, |line| {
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
