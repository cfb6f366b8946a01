//! Carries out here what was forgotten or scrubbed elsewhere. The user's own machines may remove anything, and a
//! teammate only from their own sessions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use envelope::{Envelope, Key};
use inbox::{Control, LogId, Removal, Rule};

use super::events::{Origin, identity, owner_of};
use super::receive::Pulled;
use crate::flush::{self, finish_forgetting, forget_again};
use crate::maintenance::{Selection, forget, plan_forgetting};
use crate::store::{Error, Store, WriteLock, has_rule, past_damage};

/// What a batch takes out of one session that stays.
#[derive(Default)]
pub(super) struct Erasures {
    pub dropped: BTreeSet<Key>,
    pub scrubbed: Vec<Envelope>,
}

pub(super) fn apply_erasures(
    store: &Store,
    erasures: BTreeMap<Origin, Erasures>,
    tally: &mut Pulled,
) -> Result<(), Error> {
    if erasures.is_empty() {
        return Ok(());
    }
    flush::exclusively(store, |lock| {
        let before = tally.scrubbed;
        for ((log, teammate), erasures) in erasures {
            if teammate.is_none() || owner_of(store, &log)?.is_some_and(|owner| owner == teammate) {
                tally.scrubbed += erase(lock, &log, erasures, teammate.is_none())?;
            }
        }
        if tally.scrubbed > before { flush::rebuild(lock).map(drop) } else { Ok(()) }
    })
}

/// Returns how many events lost something.
fn erase(
    lock: &WriteLock,
    log: &LogId,
    Erasures { dropped, scrubbed }: Erasures,
    is_users: bool,
) -> Result<usize, Error> {
    let (inbox, rules) = (lock.inbox(), lock.rules()?);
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
            inbox.add_control(log, &Control::new(lock.now(), Rule::KnownValuesRemoved))?;
            inbox.add_removal(&Removal::Scrubbed { log: log.clone(), keys: revised })?;
        }
    }
    if count > 0 {
        lock.discard_index()?;
        past_damage(lock, inbox.retain(log, |event| event.is_none_or(|event| !dropped.contains(&event.key()))))?;
        past_damage(lock, inbox.revise(log, revise))?;
    }
    Ok(count)
}

pub(super) fn apply_forgetting(store: &Store, sessions: BTreeSet<Origin>, tally: &mut Pulled) -> Result<(), Error> {
    let (inbox, now) = (store.inbox(), store.now());
    let (mut own, mut withdrawn) = (BTreeSet::new(), Vec::new());
    for (log, teammate) in &sessions {
        match teammate {
            _ if has_rule(store, log, &Rule::Forgotten)? => {}
            None => drop(own.insert(log.clone())),
            Some(_) if owner_of(store, log)?.is_some_and(|owner| owner == *teammate) => withdrawn.push(log.clone()),
            // Their events may be yet to come.
            Some(name) if !has_rule(store, log, &Rule::WithdrawnBy(name.clone()))? => {
                inbox.add_control(log, &Control::new(now, Rule::WithdrawnBy(name.clone())))?;
            }
            Some(_) => {}
        }
    }
    if !withdrawn.is_empty() {
        // Without its forks, which may be the user's.
        flush::exclusively(store, |lock| {
            finish_forgetting(lock)?;
            forget_again(lock, &withdrawn)
        })?;
        tally.forgotten += withdrawn.len();
    }
    if !own.is_empty() {
        let forgetting = flush::read(store, |snapshot| {
            plan_forgetting(snapshot, &Selection { logs: Some(own.clone()), ..Selection::default() })
        })?;
        if forgetting.count() > 0 {
            flush::exclusively(store, |lock| forget(lock, &forgetting))?;
        }
        tally.forgotten += forgetting.count();
    }
    for log in &own {
        if !has_rule(store, log, &Rule::Forgotten)? {
            inbox.add_control(log, &Control::new(now, Rule::Forgotten))?;
        }
    }
    Ok(())
}
