//! One session's control records: those that a live call leaves, and what they mean for a later read.

use envelope::Timestamp;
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
    pub(crate) fn note_variables<'n>(
        &self,
        names: impl Iterator<Item = &'n String>,
        now: Timestamp,
    ) -> Result<(), Error> {
        let new: Vec<_> = names.filter(|name| !self.variables().any(|noted| noted == *name)).cloned().collect();
        if new.is_empty() { Ok(()) } else { self.ensure(Rule::SecretVariables(new), now) }
    }

    /// Whether the session's hooks knew a secret that a reader with these variables does not.
    pub(crate) fn knew_more_than(&self, secrets: &[(String, String)]) -> bool {
        self.variables().any(|noted| !secrets.iter().any(|(name, _)| name == noted))
    }

    fn variables(&self) -> impl Iterator<Item = &String> {
        self.records.iter().flat_map(|control| match &control.rule {
            Rule::SecretVariables(names) => names.as_slice(),
            _ => &[],
        })
    }
}
