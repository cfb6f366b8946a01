//! Takes other machines' events into the log: each is checked, redacted again and stored once.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use envelope::{Envelope, Key, OWN_SOURCE, Visibility};
use inbox::{Control, LogId, PulledFrom, Removal, Rule};
use sinks::Outbox;

use super::receive::Pulled;
use crate::memory::adopt_memory;
use crate::store::{Error, Store, locked, parallel, pruned_through};

/// A session, and the teammate who speaks of it unless that is the user.
pub(super) type Origin = (LogId, Option<String>);

/// An event from elsewhere.
pub(super) struct PulledEvent {
    pub event: Envelope,
    /// Whether a scrub left it.
    pub is_scrubbed: bool,
    /// Its place in the fetch.
    pub place: usize,
}

/// What tells one line of a log from another, and outlasts a scrub. One key can have several lines, and a note is the
/// same on two machines only if both have them all.
pub(super) fn identity(event: &Envelope) -> Key {
    let place = event.provenance_ref().map(|record| (record.position, record.revision));
    let rest = format!("{:?} {} {place:?} {}", event.machine(), event.ts(), event.agent().is_some());
    Key::of([event.key().as_bytes(), rest.as_bytes()])
}

pub(super) fn take_events(
    store: &Store,
    outbox: &Outbox<'_>,
    sessions: BTreeMap<Origin, Vec<PulledEvent>>,
    tally: &mut Pulled,
) -> Result<(), Error> {
    let is_about_memory = |(_, copies): &(Origin, Vec<PulledEvent>)| copies[0].event.source() == OWN_SOURCE;
    let (mut memories, mut sessions): (Vec<_>, Vec<_>) = sessions.into_iter().partition(is_about_memory);
    let (tally, removals) = (Mutex::new(tally), store.inbox().removals(0)?.0);
    let take = |claims: &[(Origin, Vec<PulledEvent>)]| {
        claims.iter().try_for_each(|(origin, copies)| {
            let taken = take_session(store, outbox, origin, copies, &removals)?;
            locked(&tally).add(taken);
            Ok(())
        })
    };
    // Two who speak of one session take turns, so that the first to have sent some of it has it.
    sessions.sort_by_cached_key(|((log, _), copies)| (log.clone(), copies[0].place));
    let by_log = Vec::from_iter(sessions.chunk_by(|((one, _), _), ((other, _), _)| one == other));
    parallel::for_each(&by_log, |claims| take(claims))?;
    // After the sessions that name their projects, and in order, since one may supersede another.
    memories.sort_by_key(|((_, teammate), copies)| (teammate.as_ref().map(|_| copies[0].place), copies[0].event.ts()));
    take(&memories)
}

fn take_session(
    store: &Store,
    outbox: &Outbox<'_>,
    (log, teammate): &Origin,
    copies: &[PulledEvent],
    removals: &[Removal],
) -> Result<Pulled, Error> {
    let (inbox, mut tally) = (store.inbox(), Pulled::default());
    let rules = store.rules()?;
    let policy = store.capture().pulled_policy(log.clone(), copies.iter().map(|copy| copy.event.key()))?;
    if let Some(name) = teammate {
        if policy.has(&Rule::WithdrawnBy(name.clone())) || policy.has(&Rule::Forgotten) {
            return Ok(tally);
        }
        if owner_of(store, log)?.is_some_and(|owner| owner != *teammate) {
            tally.problems.push(format!("{name} sent events of {log}, which is not theirs; they were not taken"));
            return Ok(tally);
        }
    }
    let (mut known, mut accepted, pruned) = (HashSet::new(), Vec::new(), pruned_through(store, log)?);
    inbox.read(log, |event| _ = known.insert(identity(&event)))?;
    for PulledEvent { event, is_scrubbed, .. } in copies {
        let is_new = pruned < Some(event.ts()) && known.insert(identity(event));
        let Some(level) = policy.level(event, *is_scrubbed).filter(|_| is_new) else { continue };
        let checked = check(event).and_then(|()| {
            let clean = rules.redact_again(event.clone(), level).map_err(|_| "it is not valid")?;
            (LogId::of(clean.envelope()) == *log).then_some(clean).ok_or("its session's id holds a secret")
        });
        match checked {
            Ok(clean) => accepted.push(clean),
            Err(reason) => tally.problems.push(format!("event {} was not taken: {reason}", event.key().citation())),
        }
    }
    // The file comes before the event, which keeps it from being written twice.
    accepted.iter().try_for_each(|event| adopt_memory(store, event.envelope()))?;
    let mark = Rule::Pulled { sink: outbox.settings().name().to_owned(), teammate: teammate.clone() };
    if !policy.has(&mark) {
        // Another of the user's machines has a session that this one never sent, as a copy of a store does. It has not
        // heard what was removed from it here.
        let is_news = teammate.is_none() && !outbox.has_sent(log);
        removals.iter().filter(|it| is_news && it.log() == log).try_for_each(|it| inbox.add_removal(it))?;
        if is_news || !accepted.is_empty() {
            inbox.add_control(log, &Control::new(store.now(), mark))?;
        }
    }
    if !accepted.is_empty() {
        inbox.append_pulled(
            if teammate.is_some() { PulledFrom::Team } else { PulledFrom::Machines },
            log,
            &accepted,
        )?;
    } else {
        inbox.sync_pulled(log)?;
    }
    tally.events = accepted.len();
    Ok(tally)
}

/// Whose a session is, if it is here: the user's (`None`), or the teammate's who first sent some of it.
pub(super) fn owner_of(store: &Store, log: &LogId) -> Result<Option<Option<String>>, Error> {
    if store.inbox().is_users_own(log)? {
        return Ok(Some(None));
    }
    let pulled = store.inbox().controls(log)?.into_iter().find_map(|control| match control.rule {
        Rule::Pulled { teammate, .. } => Some(teammate),
        _ => None,
    });
    Ok(pulled.or_else(|| store.inbox().pruned_path(log).exists().then_some(None)))
}

/// What the envelope's own type does not check.
fn check(event: &Envelope) -> Result<(), &'static str> {
    if event.visibility() == Visibility::Private {
        Err("it is private")
    } else if !envelope::YEARS.contains(&jiff::tz::Offset::UTC.to_datetime(event.ts()).year()) {
        Err("its time is not between the years 1900 and 2999")
    } else {
        Ok(())
    }
}
