//! One pass over the stale sessions: from their logs to notes, daily logs, briefings and the index.

mod pages;
mod rows;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use capture::internal::Projects;
use envelope::{Key, Timestamp};
use inbox::{Extent, LogId};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use projector::Session;
use projector::internal::{Checkpoint, Wording, settled_turns};
use recall::{BriefingCache, Entry, Index, Indexer};
use vault::Vault;

use self::pages::Kind;
use super::long_session::{Events, Long, Read, Saved, long_log};
use crate::store::{
    Error, Flushed, Progress, WriteLock, locked, parallel, project_family, project_names, read_log_and_cache,
    with_pruned,
};

/// From these on, another thread repays itself.
const LONG_SESSION_CALLS: usize = 1000;
const LONG_SESSION_TURNS: usize = 1000;
const PLACES_NAMED_AT_ONCE: usize = 128;
const DAILY: &str = "daily";

pub(super) struct Pass<'a> {
    lock: &'a WriteLock<'a>,
    vault: Vault,
    briefings: BriefingCache,
    zone: TimeZone,
    wording: Wording<'a>,
    /// When the index cannot say where notes are: the vault's generated files, by owner.
    found: Option<HashMap<String, Vec<String>>>,
    shared: Mutex<Shared>,
}

struct Shared {
    index: Index,
    indexer: Indexer,
    projects: Projects,
    places_changed: bool,
    any_decision: bool,
    projected: BTreeMap<LogId, Extent>,
    days: BTreeSet<Date>,
    project_names: BTreeSet<String>,
    flushed: Flushed,
}

impl<'a> Pass<'a> {
    /// `index` has an open transaction. `distrust` says that the vault and the briefing cache may be out of step with it.
    pub(super) fn new(
        lock: &'a WriteLock<'a>,
        index: Index,
        wording: Wording<'a>,
        distrust: bool,
    ) -> Result<Self, Error> {
        let (vault, briefings) = (lock.vault(), BriefingCache::of(lock.inbox()));
        let places = briefings.places().filter(|_| !distrust);
        let mut shared = Shared {
            places_changed: places.is_none(),
            projects: project_names(lock, places.map_or_else(|| index.places(), Ok)?)?,
            any_decision: false,
            indexer: Indexer::default(),
            projected: BTreeMap::new(),
            days: BTreeSet::new(),
            project_names: BTreeSet::new(),
            flushed: Flushed::default(),
            index,
        };
        let mut found = HashMap::<String, Vec<String>>::new();
        if distrust {
            for kind in ["sessions", "ledgers", DAILY] {
                vault.generated(kind)?.into_iter().for_each(|(file, owner)| found.entry(owner).or_default().push(file));
            }
            let day = |file: &String| file.strip_prefix("daily/")?.strip_suffix(".md")?.parse::<Date>().ok();
            shared.days.extend(found.get(DAILY).into_iter().flatten().filter_map(day));
            briefings.clear()?;
        }
        // Whatever took the list of places may have taken the briefings beside it.
        if shared.places_changed {
            shared.project_names.extend(shared.index.projects()?.into_keys());
        }
        Ok(Self {
            lock,
            vault,
            briefings,
            zone: lock.zone()?,
            wording,
            found: distrust.then_some(found),
            shared: shared.into(),
        })
    }

    /// Returns the index, committed, and how far each log is now projected.
    pub(super) fn run(self, stale: &[LogId]) -> Result<(Index, BTreeMap<LogId, Extent>, Flushed), Error> {
        self.lock.report(Progress::Projecting(stale.len() as u64));
        // A family is known only once all its members have been read, so those with relatives wait.
        let related = Mutex::new(Vec::new());
        parallel::for_each(stale, |log| {
            if !self.project_if_alone(log)? {
                locked(&related).push(log.clone());
            }
            self.lock.report(Progress::Advanced(1));
            Ok(())
        })?;
        self.project_families(&locked(&related))?;
        self.refile()?;
        self.write_summaries()?;

        let Shared { index, mut indexer, projected, flushed, .. } =
            self.shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        indexer.finish(&index)?;
        let sessions = projected.keys().map(|log| index.is_listed(log).map(usize::from)).sum::<Result<_, _>>()?;
        index.commit()?;
        Ok((index, projected, Flushed { sessions, ..flushed }))
    }

    fn project_if_alone(&self, log: &LogId) -> Result<bool, Error> {
        let end = long_log(self.lock, log)?;
        if end.is_some() && self.go_on_from_checkpoint(log)? {
            return Ok(true);
        }
        let (mut events, mut read) = (Events::default(), end.map(Read::of));
        let reading = read_log_and_cache(self.lock, log, |envelope, offset| {
            read.iter_mut().for_each(|read| read.add(offset, envelope.key()));
            events.add(envelope);
        })?;
        if reading.unreadable_lines > 0 && self.found.is_some() {
            let cause = format!(
                "{} in {log}; `hooktrail import` reads what its transcript still holds",
                reading.unreadable_lines
            );
            self.lock.faults().record("lines of a log are damaged", &cause);
        }
        if !self.is_alone(log, &events, None)? {
            return Ok(false);
        }
        let (session, long) = match read {
            Some(read) => events.project_long(None, read).unzip(),
            None => (projector::project(vec![events.seen]).pop(), None),
        };
        if session.as_ref().is_some_and(|session| locked(&self.shared).must_wait_for_name(session)) {
            return Ok(false);
        }
        self.publish(log, reading.extent, session, long).map(|()| true)
    }

    /// Returns false if there is no checkpoint, or what is new bears on the turns before it.
    fn go_on_from_checkpoint(&self, log: &LogId) -> Result<bool, Error> {
        let saved = locked(&self.shared).index.checkpoint(log)?;
        let Some(Saved { projection, read, removals, chunking }) = saved else { return Ok(false) };
        let (extent, mut events) = (self.lock.inbox().extent(log)?, Events { removals, ..Events::default() });
        let load = || locked(&self.shared).index.earlier(log, &projection);
        let (read, earlier) =
            parallel::join(true, || read.go_on(self.lock, log, |envelope| events.add(envelope)), load);
        let (earlier, Some(read)) = (earlier?, read?) else { return Ok(false) };
        if !self.is_alone(log, &events, Some(&projection))? {
            return Ok(false);
        }
        let fits = |(session, _): &(Session, Long)| chunking.fits(session, &self.project_name(session));
        let Some((session, long)) = events.project_long(Some((projection, earlier)), read).filter(fits) else {
            log::debug!("flush: {log} is projected whole, as what is new bears on its earlier turns");
            return Ok(false);
        };
        log::debug!("flush: {log} goes on after {} settled turns", settled_turns(&session));
        self.publish(log, extent, Some(session), Some(Long { chunking: Some(chunking), ..long })).map(|()| true)
    }

    /// Notes what ties these events to other sessions. They follow a checkpoint, or are all that there are.
    fn is_alone(&self, log: &LogId, events: &Events, after: Option<&Checkpoint>) -> Result<bool, Error> {
        let Events { seen, source, removals } = events;
        let parent = seen.forked_from().map(|parent| LogId::new(source, parent));
        let (mut anchors, opening) =
            (seen.anchors(), seen.opening().filter(|_| !after.is_some_and(Checkpoint::has_opening)));
        anchors.extend([log].into_iter().chain(&parent).map(|log| Key::of([log.to_string()])));
        let shared = locked(&self.shared);
        let mut is_tied = shared.index.add_anchors(log, &anchors, false)?;
        if let Some((key, is_import)) = opening {
            is_tied |= shared.index.add_anchors(log, &[key], !is_import)?;
        }
        shared.index.set_removals(log, removals)?;
        // A session loses its checkpoint when it gains a relative. Without one, it may be tied by what was pruned.
        Ok(!is_tied && (after.is_some() || shared.index.family(log)?.len() == 1))
    }

    fn project_name(&self, session: &Session) -> String {
        locked(&self.shared).projects.name(&session.place, started(session))
    }

    fn project_families(&self, members: &[LogId]) -> Result<(), Error> {
        let families = members.iter().map(|log| locked(&self.shared).index.family(log));
        let families: BTreeSet<_> = families.collect::<Result<_, _>>()?;
        parallel::for_each(&Vec::from_iter(families), |family| {
            project_family(self.lock, family)?
                .into_iter()
                .try_for_each(|(log, extent, session)| self.publish(&log, extent, session, None))
        })
    }

    /// A session that began before the others can take a project's name from them.
    fn refile(&self) -> Result<(), Error> {
        let mut misfiled = Vec::new();
        {
            let shared = &mut *locked(&self.shared);
            if !shared.places_changed {
                return Ok(());
            }
            let places = shared.index.places()?;
            self.briefings.set_places(&places)?;
            shared.projects = project_names(self.lock, places)?;
            for (place, project) in shared.projects.names() {
                misfiled.extend(shared.index.misfiled(place, project)?);
            }
        }
        self.project_families(&misfiled)
    }

    fn publish(&self, log: &LogId, extent: Extent, session: Option<Session>, long: Option<Long>) -> Result<(), Error> {
        let session = with_pruned(self.lock, log, session)?;
        let worked = session.as_ref().filter(|session| !session.is_empty());
        let new = worked.map(|session| {
            let project = self.project_name(session);
            let stem = projector::file_stem(&session.source, &session.id, session.started, &self.zone);
            Entry { log: log.clone(), project, stem, place: session.place.clone(), digest: session.digest(&self.zone) }
        });
        let old = locked(&self.shared).list(log, extent, new.as_ref())?;
        let owner = log.to_string();
        let listed = worked.zip(new.as_ref());
        let is_long =
            long.is_some() || listed.is_some_and(|(session, _)| session.calls().nth(LONG_SESSION_CALLS).is_some());
        let write = |kind| self.write_page(kind, &owner, old.as_ref(), listed);
        let update_index = || self.set_rows(log, listed).and_then(|()| self.index(log, listed, long));
        let (updated, (pages, reviewed)) = parallel::join(is_long, update_index, || {
            let is_huge = listed.is_some_and(|(session, _)| session.turns.len() > LONG_SESSION_TURNS);
            let pages = parallel::join(is_huge, || write(Kind::Note), || write(Kind::Ledger));
            (pages, self.index_for_review(log, session.as_ref()))
        });
        updated.and(reviewed)?;
        let previous = old.iter().flat_map(|old| [old.note(), old.ledger()]);
        self.list_pages(previous, &Vec::from_iter(pages.0.into_iter().chain(pages.1)))
    }

    fn write_summaries(&self) -> Result<(), Error> {
        let days = Vec::from_iter(std::mem::take(&mut locked(&self.shared).days));
        parallel::for_each(&days, |&day| self.write_daily(day))?;
        let shared = &mut *locked(&self.shared);
        if shared.any_decision {
            shared.project_names.extend(shared.index.projects()?.into_keys());
        }
        Ok(shared.project_names.iter().try_for_each(|project| self.briefings.refresh(&shared.index, project))?)
    }
}

impl Shared {
    /// Each new place has every project named again. Past a few, their sessions wait until all places are known.
    fn must_wait_for_name(&mut self, session: &Session) -> bool {
        let has_many =
            self.projects.names().nth(PLACES_NAMED_AT_ONCE).is_some() && self.projected.len() > PLACES_NAMED_AT_ONCE;
        has_many && !session.is_empty() && self.projects.add(&session.place, started(session))
    }

    /// Puts a session in the index, notes what else that outdates, and returns its old entry.
    fn list(&mut self, log: &LogId, extent: Extent, new: Option<&Entry>) -> Result<Option<Entry>, Error> {
        let old = self.index.take(log)?;
        new.map(|entry| self.index.insert(entry)).transpose()?;
        self.index.set_extent(log, extent)?;
        self.projected.insert(log.clone(), extent);
        let origin = |entry: &Entry| (entry.place.clone(), entry.digest.started);
        self.places_changed |= old.as_ref().map(origin) != new.map(origin);
        for entry in old.iter().chain(new) {
            self.days.extend(entry.digest.days.iter().map(|day| day.date));
            self.project_names.insert(entry.project.clone());
        }
        Ok(old)
    }
}

/// To the precision that the index keeps.
fn started(session: &Session) -> Timestamp {
    Timestamp::from_microsecond(session.started.as_microsecond()).unwrap_or(session.started)
}
