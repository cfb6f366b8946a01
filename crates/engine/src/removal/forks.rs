//! Tells a forgotten session's own records from those that it copied, and finds its forks' copies of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use envelope::{Envelope, Event, Key, Origin};
use inbox::LogId;

use crate::{Engine, Error};

#[derive(Default)]
pub(super) struct Records {
    /// The keys that go: the forgotten sessions' own, and their forks' copies.
    pub keys: BTreeSet<Key>,
    /// The forks that stay, without those copies.
    pub forks: BTreeSet<LogId>,
}

impl Engine {
    /// Adds what goes from one family when the `forgotten` do.
    pub(super) fn find_records(
        &self,
        family: &BTreeSet<LogId>,
        forgotten: &BTreeSet<LogId>,
        found: &mut Records,
    ) -> Result<(), Error> {
        let mut parents = BTreeMap::new();
        for (log, _, session) in if family.len() > 1 { self.project_family(family)? } else { Vec::new() } {
            parents.extend(session.and_then(|fork| Some((log, LogId::new(&fork.source, &fork.forked_from?)))));
        }
        let descends = |log: &LogId| {
            let ancestors = std::iter::successors(parents.get(log), |parent| parents.get(*parent));
            ancestors.take(family.len()).any(|ancestor| forgotten.contains(ancestor))
        };
        let (forks, elders): (Vec<_>, Vec<_>) = family.difference(forgotten).partition(|log| descends(log));

        let (mut own, mut inherited) = (HashSet::new(), HashSet::new());
        for log in elders {
            self.inbox().read(log, |event| inherited.extend([event.key()].into_iter().chain(content(&event))))?;
        }
        for log in family.intersection(forgotten) {
            self.inbox().read(log, |event| {
                own.extend(content(&event));
                found.keys.extend(Some(event.key()).filter(|key| !inherited.contains(key)));
            })?;
        }
        // Some harnesses give copied history new keys. It ends at the first prompt that the parent never had.
        for log in forks {
            let mut copying = true;
            self.inbox().read(log, |event| {
                let Some(content) = content(&event) else { return };
                let is_recorded = event.origin() == Origin::Transcript;
                let is_prompt = matches!(event.event(), Event::PromptSubmitted(_));
                copying &= !(is_recorded && is_prompt) || own.contains(&content);
                let is_call = matches!(event.event(), Event::ToolCalled(_) | Event::ToolFinished(_));
                if (is_call || copying && is_recorded) && own.contains(&content) && !inherited.contains(&content) {
                    found.keys.insert(event.key());
                }
            })?;
            found.forks.insert(log.clone());
        }
        Ok(())
    }
}

/// What an event and a copy of it have in common, whatever their keys.
fn content(event: &Envelope) -> Option<Key> {
    match event.event() {
        Event::PromptSubmitted(prompt) => Some(Key::of(["prompt", &prompt.text])),
        Event::ResponseCompleted(response) => Some(Key::of(["response", &response.text])),
        Event::ToolCalled(_) | Event::ToolFinished(_) => Some(Key::of(["call", event.subject()?])),
        _ => None,
    }
}
