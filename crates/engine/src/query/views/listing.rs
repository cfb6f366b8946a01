//! Lists of sessions.

use jiff::civil::Date;
use projector::Digest;
use recall::Entry;

use crate::query::sessions::{SessionInfo, session_describer};
use crate::store::{Error, Snapshot, project_filter};

/// Which sessions to list. They are those that the overview counts for the same days and source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Among<'a> {
    /// Only this project's.
    pub project: Option<&'a str>,
    /// Only this harness's or producer's.
    pub source: Option<&'a str>,
    /// Only those that worked on this day or later.
    pub since: Option<Date>,
    /// Only those that worked on this day or earlier.
    pub until: Option<Date>,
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
#[derive(Clone, Debug)]
pub struct SessionCard {
    /// Which it is.
    pub info: SessionInfo,
    /// What happened.
    pub digest: Digest,
}

pub(crate) fn latest_sessions(snapshot: &Snapshot, among: Among, skipped: u32, count: u32) -> Result<Listing, Error> {
    let (index, project) = (&snapshot.index, project_filter(snapshot, among.project)?);
    let project = project.as_deref();
    if among.source.is_none() && among.since.or(among.until).is_none() {
        let counts = index.projects()?.into_iter().filter(|(name, _)| project.is_none_or(|project| project == name));
        let total = counts.map(|(_, sessions)| sessions).sum();
        return Ok(Listing { cards: cards(snapshot, index.latest_after(project, skipped, count)?)?, total });
    }
    let days = among.since.unwrap_or(Date::MIN)..=among.until.unwrap_or(Date::MAX);
    let logs = index.at_work(project, among.source, &days)?;
    let shown = logs.iter().skip(skipped as usize).take(count as usize);
    let entries = shown.filter_map(|log| index.entry(log).transpose()).collect::<Result<Vec<_>, _>>()?;
    Ok(Listing { cards: cards(snapshot, entries)?, total: logs.len().try_into().unwrap_or(u32::MAX) })
}

pub(crate) fn projects_with_sessions(snapshot: &Snapshot) -> Result<Vec<String>, Error> {
    Ok(snapshot.index.project_names()?)
}

fn cards(snapshot: &Snapshot, entries: Vec<Entry>) -> Result<Vec<SessionCard>, Error> {
    let describe = session_describer(snapshot)?;
    Ok(entries.into_iter().map(|entry| SessionCard { info: describe(&entry), digest: entry.digest }).collect())
}
