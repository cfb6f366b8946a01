//! Reads sessions from their logs.

use std::collections::{BTreeMap, BTreeSet};

use inbox::{Extent, LogId, Rule};
use projector::{Observations, Session};

use super::Store;
use super::error::Error;
use super::pruned::with_pruned;
use super::rules::read_log;
use super::snapshot::Snapshot;

/// Projects sessions that share history together. A log with no events has no session.
pub(crate) fn project_family(
    store: &Store,
    family: &BTreeSet<LogId>,
) -> Result<Vec<(LogId, Extent, Option<Session>)>, Error> {
    let (mut members, mut observations) = (Vec::new(), Vec::new());
    for log in family {
        let mut seen = Observations::default();
        let reading = read_log(store, log, |envelope| seen.add(envelope))?;
        members.push((log.clone(), reading.extent, !seen.is_empty()));
        observations.push(seen);
    }
    let mut sessions = projector::project(observations).into_iter();
    Ok(members.into_iter().map(|(log, extent, any)| (log, extent, any.then(|| sessions.next()).flatten())).collect())
}

/// Each family is projected once.
pub(crate) fn sessions_in<'a>(
    snapshot: &Snapshot,
    logs: impl Iterator<Item = &'a LogId>,
) -> Result<BTreeMap<LogId, projector::Session>, Error> {
    let families: BTreeSet<_> = logs.map(|log| snapshot.index.family(log)).collect::<Result<_, _>>()?;
    let mut sessions = BTreeMap::new();
    for family in &families {
        for (log, _, live) in project_family(snapshot, family)? {
            sessions.extend(with_pruned(snapshot, &log, live)?.map(|session| (log, session)));
        }
    }
    Ok(sessions)
}

/// A damaged archive costs only itself: it becomes a fault, and the work goes on.
pub(crate) fn past_damage<T: Default>(store: &Store, result: Result<T, inbox::Error>) -> Result<T, Error> {
    match result {
        Err(damage @ inbox::Error::DamagedArchive { .. }) => {
            store.faults().record("archived events cannot be read", &damage.to_string());
            Ok(T::default())
        }
        other => Ok(other?),
    }
}

pub(crate) fn has_rule(store: &Store, log: &LogId, rule: &Rule) -> Result<bool, Error> {
    Ok(store.inbox().controls(log)?.iter().any(|control| control.rule == *rule))
}

pub(crate) fn has_private_event(store: &Store, log: &LogId) -> Result<bool, Error> {
    let mut found = false;
    store.inbox().read(log, |event| found |= event.visibility() == envelope::Visibility::Private)?;
    Ok(found)
}
