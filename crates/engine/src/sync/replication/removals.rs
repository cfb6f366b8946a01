//! Carries out here what was forgotten or scrubbed elsewhere. The user's own machines may remove anything, and a
//! teammate only from their own sessions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use envelope::{Envelope, Key};
use inbox::{Control, LogId, Removal, Rule};

use super::events::{Origin, identity};
use super::receive::Pulled;
use crate::{Engine, Error, Selection};

/// What a batch takes out of one session that stays.
#[derive(Default)]
pub(super) struct Cuts {
    pub dropped: BTreeSet<Key>,
    pub scrubbed: Vec<Envelope>,
}

impl Engine {
    pub(super) fn apply_cuts(&self, cuts: BTreeMap<Origin, Cuts>, tally: &mut Pulled) -> Result<(), Error> {
        if cuts.is_empty() {
            return Ok(());
        }
        self.exclusively(|| {
            let before = tally.scrubbed;
            for ((log, teammate), cuts) in cuts {
                if teammate.is_none() || self.owner(&log)?.is_some_and(|owner| owner == teammate) {
                    tally.scrubbed += self.cut(&log, cuts, teammate.is_none())?;
                }
            }
            if tally.scrubbed > before { self.flush_locked(true).map(drop) } else { Ok(()) }
        })
    }

    /// Returns how many events lost something.
    fn cut(&self, log: &LogId, Cuts { dropped, scrubbed }: Cuts, is_users: bool) -> Result<usize, Error> {
        let (inbox, rules) = (self.inbox(), self.rules());
        let mut copies = HashMap::<_, Vec<_>>::new();
        for event in scrubbed {
            copies.entry(identity(&event)).or_default().extend(rules.rescan(event).ok());
        }
        let revise = |stored: &Envelope| {
            copies.get(&identity(stored))?.iter().fold(None, |merged: Option<redact::Redacted>, copy| {
                rules.merge(merged.as_ref().map_or(stored, redact::Redacted::envelope), copy).or(merged)
            })
        };
        let (mut gone, mut revised) = (Vec::new(), Vec::new());
        inbox.read(log, |stored| match dropped.contains(&stored.key()) {
            true => gone.push(stored.key()),
            false => revised.extend(revise(&stored).map(|_| stored.key())),
        })?;
        let count = gone.len() + revised.len();
        if is_users {
            inbox.keep_out_records(&Vec::from_iter(dropped.iter().chain(&revised).copied()))?;
            // What this machine has sent of them must be taken back in turn.
            if !gone.is_empty() {
                inbox.add_removal(&Removal::Dropped { log: log.clone(), keys: gone })?;
            }
            if !revised.is_empty() {
                inbox.add_control(log, &Control::new(self.capture().now(), Rule::KnownValuesRemoved))?;
                inbox.add_removal(&Removal::Scrubbed { log: log.clone(), keys: revised })?;
            }
        }
        if count > 0 {
            self.discard_index()?;
            self.past_damage(inbox.retain(log, |event| event.is_none_or(|event| !dropped.contains(&event.key()))))?;
            self.past_damage(inbox.revise(log, revise))?;
        }
        Ok(count)
    }

    pub(super) fn apply_forgetting(&self, sessions: BTreeSet<Origin>, tally: &mut Pulled) -> Result<(), Error> {
        let (inbox, now) = (self.inbox(), self.capture().now());
        let (mut own, mut withdrawn) = (BTreeSet::new(), Vec::new());
        for (log, teammate) in &sessions {
            match teammate {
                _ if self.has_rule(log, &Rule::Forgotten)? => {}
                None => drop(own.insert(log.clone())),
                Some(_) if self.owner(log)?.is_some_and(|owner| owner == *teammate) => withdrawn.push(log.clone()),
                // Their events may be yet to come.
                Some(name) if !self.has_rule(log, &Rule::WithdrawnBy(name.clone()))? => {
                    inbox.add_control(log, &Control::new(now, Rule::WithdrawnBy(name.clone())))?;
                }
                Some(_) => {}
            }
        }
        if !withdrawn.is_empty() {
            // Without its forks, which may be the user's.
            self.exclusively(|| {
                self.finish_forgetting()?;
                self.forget_again(&withdrawn)?;
                self.flush_locked(true)
            })?;
            tally.forgotten += withdrawn.len();
        }
        if !own.is_empty() {
            let forgetting = self.plan_forgetting(&Selection { logs: Some(own.clone()), ..Selection::default() })?;
            if forgetting.count() > 0 {
                self.forget(&forgetting)?;
            }
            tally.forgotten += forgetting.count();
        }
        for log in &own {
            if !self.has_rule(log, &Rule::Forgotten)? {
                inbox.add_control(log, &Control::new(now, Rule::Forgotten))?;
            }
        }
        Ok(())
    }
}
