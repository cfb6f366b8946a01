//! Sums and lists over many sessions, from the index alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, ToSpan};
use projector::Digest;
use recall::{SessionDay, Work};

use crate::query::sessions::{SessionInfo, session_describer};
use crate::store::{Error, Snapshot, project_filter};

const RECENT_SESSIONS: u32 = 6;
/// How many of the latest sessions are asked what they changed.
const SESSIONS_FOR_FILES: u32 = 200;
const RECENT_FILES: u32 = 50;

/// What was done over some days.
#[derive(Debug)]
pub struct Overview {
    /// Every day of the span, in order.
    pub days: Vec<DayOfWork>,
    /// The sums over all of them.
    pub total: Share,
    /// The sums for each project, the busiest first.
    pub projects: Vec<Share>,
    /// The sums for each harness or producer, the busiest first.
    pub sources: Vec<Share>,
    /// The latest sessions.
    pub recent: Listing,
}

/// What was done on one day.
#[derive(Debug)]
pub struct DayOfWork {
    /// The day.
    pub date: Date,
    /// The sums.
    pub work: Work,
    /// How many sessions each of the overview's `sources` had.
    pub sessions: Vec<u32>,
}

/// The sums for a project, a source or everything.
#[derive(Debug, Default)]
pub struct Share {
    /// Whose they are.
    pub name: String,
    /// The sessions, each counted once however many days it took.
    pub sessions: u32,
    /// What they did.
    pub work: Work,
}

/// Some sessions, the latest first.
#[derive(Debug)]
pub struct Listing {
    /// Those that were asked for.
    pub cards: Vec<SessionCard>,
    /// How many there are in all.
    pub total: u32,
}

/// A session as a list shows it.
#[derive(Debug)]
pub struct SessionCard {
    /// Which it is.
    pub info: SessionInfo,
    /// What happened.
    pub digest: Digest,
}

/// A file that recent sessions changed.
#[derive(Debug)]
pub struct ChangedFile {
    /// Its project's name.
    pub project: String,
    /// Its path, relative to the work tree.
    pub path: String,
    /// When it last changed, in the store's time zone.
    pub changed: DateTime,
}

/// What one rule of redaction removed.
#[derive(Debug)]
pub struct Removed {
    /// The kind, as its marker names it.
    pub rule: String,
    /// From how many stored events. A hook and a transcript that saw one thing are two.
    pub events: u32,
    /// In how many sessions.
    pub sessions: u32,
}

pub(crate) fn overview(snapshot: &Snapshot, project: Option<&str>, length: u8) -> Result<Overview, Error> {
    let today = snapshot.zone()?.to_datetime(snapshot.now()).date();
    let up_to = |last: Date| last.saturating_sub((i32::from(length.max(1)) - 1).days())..=last;
    let project = project_filter(snapshot, project)?;
    let last = snapshot.index.last_day(project.as_deref(), today)?.filter(|last| !up_to(today).contains(last));
    let span = up_to(last.unwrap_or(today));
    let session_days = snapshot.index.session_days(project.as_deref(), &span)?;
    let sources = shares(&session_days, |session_day| &session_day.source);
    let dates = span.start().series(1.day()).take_while(|date| span.contains(date));
    let blank = |date| DayOfWork { date, work: Work::default(), sessions: vec![0; sources.len()] };
    let mut days: Vec<_> = dates.map(blank).collect();
    for session_day in &session_days {
        let day = days.binary_search_by_key(&session_day.day, |day| day.date);
        if let (Ok(day), Some(source)) = (day, sources.iter().position(|share| share.name == session_day.source)) {
            days[day].work += session_day.work;
            days[day].sessions[source] += 1;
        }
    }
    Ok(Overview {
        days,
        total: shares(&session_days, |_| "").pop().unwrap_or_default(),
        projects: shares(&session_days, |session_day| &session_day.project),
        recent: listing(snapshot, project.as_deref(), 0, RECENT_SESSIONS)?,
        sources,
    })
}

pub(crate) fn latest_sessions(
    snapshot: &Snapshot,
    project: Option<&str>,
    skipped: u32,
    count: u32,
) -> Result<Listing, Error> {
    let project = project_filter(snapshot, project)?;
    listing(snapshot, project.as_deref(), skipped, count)
}

pub(crate) fn projects_with_sessions(snapshot: &Snapshot) -> Result<Vec<String>, Error> {
    Ok(snapshot.index.projects()?.into_keys().collect())
}

pub(crate) fn changed_files(snapshot: &Snapshot, project: Option<&str>) -> Result<Vec<ChangedFile>, Error> {
    let zone = snapshot.zone()?;
    let project = project_filter(snapshot, project)?;
    let files = snapshot.index.latest_files(project.as_deref(), SESSIONS_FOR_FILES, RECENT_FILES)?;
    let file = |(project, path, ts): (_, _, Timestamp)| ChangedFile { project, path, changed: zone.to_datetime(ts) };
    Ok(files.into_iter().map(file).collect())
}

pub(crate) fn removed(snapshot: &Snapshot) -> Result<Vec<Removed>, Error> {
    let rules = snapshot.index.removals()?;
    Ok(rules.into_iter().map(|(rule, events, sessions)| Removed { rule, events, sessions }).collect())
}

fn listing(snapshot: &Snapshot, project: Option<&str>, skipped: u32, count: u32) -> Result<Listing, Error> {
    let describe = session_describer(snapshot)?;
    let entries = snapshot.index.latest_after(project, skipped, count)?.into_iter();
    let counts =
        snapshot.index.projects()?.into_iter().filter(|(name, _)| project.is_none_or(|project| project == name));
    Ok(Listing {
        cards: entries.map(|entry| SessionCard { info: describe(&entry), digest: entry.digest }).collect(),
        total: counts.map(|(_, sessions)| sessions).sum(),
    })
}

fn shares(session_days: &[SessionDay], owner: fn(&SessionDay) -> &str) -> Vec<Share> {
    let (mut shares, mut seen) = (BTreeMap::new(), HashSet::new());
    for session_day in session_days {
        let name = owner(session_day);
        let share = shares.entry(name).or_insert_with(|| Share { name: name.to_owned(), ..Share::default() });
        share.sessions += u32::from(seen.insert(&session_day.log));
        share.work += session_day.work;
    }
    let mut shares: Vec<_> = shares.into_values().collect();
    shares.sort_by_key(|share| Reverse(share.sessions));
    shares
}
