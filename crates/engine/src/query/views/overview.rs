//! Sums and lists over many sessions, from the index alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, ToSpan};
use projector::Digest;
use recall::{Index, Stint, Work};

use crate::{Engine, Error, SessionInfo};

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

#[doc(hidden)]
impl Engine {
    /// The `length` days up to today; or, if nothing was done in them, up to the last day on which something was.
    pub fn overview(&self, project: Option<&str>, length: u8) -> Result<Overview, Error> {
        let today = self.zone()?.to_datetime(self.capture().now()).date();
        let up_to = |last: Date| last.saturating_sub((i32::from(length.max(1)) - 1).days())..=last;
        self.read(|index| {
            let project = project.map(|given| self.project_named(index, given)).transpose()?;
            let last = index.last_day(project.as_deref(), today)?.filter(|last| !up_to(today).contains(last));
            let span = up_to(last.unwrap_or(today));
            let stints = index.stints(project.as_deref(), &span)?;
            let sources = shares(&stints, |stint| &stint.source);
            let dates = span.start().series(1.day()).take_while(|date| span.contains(date));
            let blank = |date| DayOfWork { date, work: Work::default(), sessions: vec![0; sources.len()] };
            let mut days: Vec<_> = dates.map(blank).collect();
            for stint in &stints {
                let day = days.binary_search_by_key(&stint.day, |day| day.date);
                if let (Ok(day), Some(source)) = (day, sources.iter().position(|share| share.name == stint.source)) {
                    days[day].work += stint.work;
                    days[day].sessions[source] += 1;
                }
            }
            Ok(Overview {
                days,
                total: shares(&stints, |_| "").pop().unwrap_or_default(),
                projects: shares(&stints, |stint| &stint.project),
                recent: self.listing(index, project.as_deref(), 0, RECENT_SESSIONS)?,
                sources,
            })
        })
    }

    /// `count` sessions of one project or of all, after the `skipped` latest.
    pub fn latest_sessions(&self, project: Option<&str>, skipped: u32, count: u32) -> Result<Listing, Error> {
        self.read(|index| {
            let project = project.map(|given| self.project_named(index, given)).transpose()?;
            self.listing(index, project.as_deref(), skipped, count)
        })
    }

    /// The names of the projects that have sessions.
    pub fn projects_with_sessions(&self) -> Result<Vec<String>, Error> {
        self.read(|index| Ok(index.projects()?.into_keys().collect()))
    }

    /// The files that were last changed in one project or in all, the latest first.
    pub fn changed_files(&self, project: Option<&str>) -> Result<Vec<ChangedFile>, Error> {
        let zone = self.zone()?;
        let files = self.read(|index| {
            let project = project.map(|given| self.project_named(index, given)).transpose()?;
            Ok(index.latest_files(project.as_deref(), SESSIONS_FOR_FILES, RECENT_FILES)?)
        })?;
        let file =
            |(project, path, ts): (_, _, Timestamp)| ChangedFile { project, path, changed: zone.to_datetime(ts) };
        Ok(files.into_iter().map(file).collect())
    }

    /// What redaction removed from the events that are stored, by kind, the commonest first.
    pub fn removed(&self) -> Result<Vec<Removed>, Error> {
        let rules = self.read(|index| Ok(index.removals()?))?;
        Ok(rules.into_iter().map(|(rule, events, sessions)| Removed { rule, events, sessions }).collect())
    }

    fn listing(&self, index: &Index, project: Option<&str>, skipped: u32, count: u32) -> Result<Listing, Error> {
        let describe = self.describer()?;
        let entries = index.latest_after(project, skipped, count)?.into_iter();
        let counts = index.projects()?.into_iter().filter(|(name, _)| project.is_none_or(|project| project == name));
        Ok(Listing {
            cards: entries.map(|entry| SessionCard { info: describe(&entry), digest: entry.digest }).collect(),
            total: counts.map(|(_, sessions)| sessions).sum(),
        })
    }
}

fn shares(stints: &[Stint], owner: fn(&Stint) -> &str) -> Vec<Share> {
    let (mut shares, mut seen) = (BTreeMap::new(), HashSet::new());
    for stint in stints {
        let name = owner(stint);
        let share = shares.entry(name).or_insert_with(|| Share { name: name.to_owned(), ..Share::default() });
        share.sessions += u32::from(seen.insert(&stint.log));
        share.work += stint.work;
    }
    let mut shares: Vec<_> = shares.into_values().collect();
    shares.sort_by_key(|share| Reverse(share.sessions));
    shares
}
