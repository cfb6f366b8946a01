//! Which of a session's prompts are sent, and under what names. The daemon cannot change what it has stored.

use std::collections::{HashMap, HashSet};

use envelope::{Author, Envelope, Event, Key};

use super::record::identity;
use crate::{Failure, Outgoing};

#[derive(Default)]
pub(super) struct Prompts {
    session: String,
    /// For each key, the name of its first version and the number of its last.
    versions: HashMap<Key, (Key, Option<u64>)>,
    /// The names of those that some copy shows not to be the user's. A hook cannot always tell.
    not_users: HashSet<Key>,
}

impl Prompts {
    pub(super) fn of(outgoing: &mut Outgoing<'_>) -> Result<Self, Failure> {
        let mut prompts = Self::default();
        outgoing.each_event(|event| prompts.add(event.envelope()))?;
        Ok(prompts)
    }

    fn add(&mut self, event: &Envelope) {
        let Event::PromptSubmitted(prompt) = event.event() else { return };
        event.source_session_id().clone_into(&mut self.session);
        let (first, last) = self.versions.entry(event.key()).or_insert_with(|| (identity(event), None));
        *last = revision(event).max(*last);
        if prompt.author != Author::User {
            self.not_users.extend([*first, identity(event)]);
        }
    }

    pub(super) fn covers(&self, event: &Envelope) -> bool {
        self.session == event.source_session_id()
            && self.versions.get(&event.key()).is_some_and(|(_, last)| revision(event) <= *last)
    }

    /// `None` if the prompt is not the user's, or was revised. A revision has its first version's name, so that a
    /// daemon which has that one takes it for a repeat.
    pub(super) fn name(&self, event: &Envelope) -> Option<Key> {
        let (first, last) = self.versions.get(&event.key())?;
        (revision(event) == *last && !self.not_users.contains(first)).then_some(*first)
    }
}

fn revision(event: &Envelope) -> Option<u64> {
    event.provenance_ref()?.revision
}

#[cfg(test)]
mod tests {
    use envelope::{Draft, Origin, Prompt, Provenance, Timestamp};

    use super::*;

    fn names(versions: [(Prompt, Provenance); 3]) -> [Option<Key>; 3] {
        let events = versions.map(|(prompt, provenance)| {
            let draft = Draft::new("agent", "run-1", Event::PromptSubmitted(prompt)).with_source_turn_id("1");
            draft.with_provenance_ref(provenance).seal(Timestamp::UNIX_EPOCH).unwrap()
        });
        let mut prompts = Prompts::default();
        events.iter().for_each(|event| prompts.add(event));
        events.map(|event| prompts.name(&event))
    }

    #[test]
    fn the_last_revision_decides_for_every_copy() {
        let (said, record) = (Prompt::new("<tabs/>Go on"), Provenance::new(Origin::Transcript).with_record("r"));
        let with = |revised| {
            let hook = (said.clone(), Provenance::new(Origin::Hook));
            names([hook, (said.clone(), record.clone()), (revised, record.clone().with_revision(1_u64))])
        };
        assert_eq!(with(said.clone().with_author(Author::Agent)), [None; 3]);
        let [hook, first, revised] = with(Prompt::new("Go on"));
        assert!(hook.is_some() && first.is_none() && revised == hook);
    }
}
