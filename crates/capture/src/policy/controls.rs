//! One session's control records: those that a live call leaves, and what they mean for a later read.

use std::collections::HashMap;

use envelope::{Key, Timestamp};
use inbox::{Control, Error, Inbox, LogId, Rule};
use redact::Level;

use super::ceiling::Ceilings;
use super::store::Store;

pub(crate) struct Controls<'a> {
    inbox: &'a Inbox,
    pub(crate) id: LogId,
    records: Vec<Control>,
    pub(crate) ceilings: Ceilings,
}

impl<'a> Controls<'a> {
    pub(crate) fn load(store: &'a Store, id: LogId) -> Result<Self, crate::Error> {
        let (inbox, records) = (&*store.inbox, store.controls(&id)?);
        Ok(Self { inbox, id, ceilings: Ceilings::of(&records), records })
    }

    pub(crate) fn has(&self, rule: &Rule) -> bool {
        self.records.iter().any(|control| control.rule == *rule)
    }

    /// Records `rule` unless the session has it already.
    pub(crate) fn ensure(&self, rule: Rule, now: Timestamp) -> Result<(), Error> {
        if self.has(&rule) { Ok(()) } else { self.inbox.add_control(&self.id, &Control::new(now, rule)) }
    }

    /// Records that a live call ran at `level`, unless that is on record already.
    pub(crate) fn note_level(&self, level: Option<Level>, now: Timestamp) -> Result<(), Error> {
        if !self.ceilings.changes_with(level) {
            return Ok(());
        }
        self.inbox.add_control(&self.id, &Control::new(now, Rule::Ceiling(level)))
    }

    /// Records that a hook knew the values of these variables, unless that is on record already.
    pub(crate) fn note_variables<'v>(
        &self,
        secrets: impl Iterator<Item = &'v (String, String)>,
        now: Timestamp,
    ) -> Result<(), Error> {
        let noted = self.variables();
        let new = secrets.map(|secret| self.label(secret)).filter(|label| !noted.values().any(|it| it == label));
        let new = Vec::from_iter(new);
        if new.is_empty() {
            return Ok(());
        }
        self.inbox.add_control(&self.id, &Control::new(now, Rule::SecretVariables(new)))
    }

    /// Whether the session's hooks knew a secret that a reader with these variables does not.
    pub(crate) fn knew_more_than(&self, secrets: &[(String, String)]) -> bool {
        // Format 1 noted the name alone.
        let is_known = |noted: &str| secrets.iter().any(|secret| secret.0 == noted || self.label(secret) == noted);
        !self.variables().into_values().all(is_known)
    }

    /// The name, and twelve bits of a digest: enough to tell another agent's value, and too few to find this one.
    fn label(&self, (name, value): &(String, String)) -> String {
        format!("{name}={:.3}", Key::of([self.id.to_string().as_str(), value.trim()]).citation())
    }

    /// The latest label of each variable.
    fn variables(&self) -> HashMap<&str, &str> {
        let labels = self.records.iter().flat_map(|control| match &control.rule {
            Rule::SecretVariables(labels) => labels.as_slice(),
            _ => &[],
        });
        labels.map(|label| (label.split('=').next().unwrap_or(label), label.as_str())).collect()
    }
}
