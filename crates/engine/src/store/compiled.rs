//! What has been compiled: a file of hashes for each day, with no text. Nothing could rebuild it, so it is not in `state`.

use std::collections::{BTreeMap, HashSet};

use camino::Utf8PathBuf;
use envelope::Key;
use inbox::files::{self, Durability};
use jiff::civil::Date;
use recall::Entry;

use super::Store;
use super::error::Error;
use super::projects::project_filter;
use super::snapshot::Snapshot;

/// The sessions that have something new to compile, by day and project.
pub(crate) type Backlog = BTreeMap<(Date, String), Vec<Entry>>;

pub(crate) struct CompiledDay {
    file: Utf8PathBuf,
    date: Date,
    done: HashSet<String>,
}

impl CompiledDay {
    pub(crate) fn load(store: &Store, date: Date) -> Result<Self, Error> {
        let file = store.paths().compiled().join(date.to_string());
        let text = files::read_text(&file, u64::MAX)?.unwrap_or_default();
        Ok(Self { file, date, done: text.split_whitespace().map(str::to_owned).collect() })
    }

    pub(crate) fn has_event(&self, key: Key) -> bool {
        self.done.contains(&of_event(key))
    }

    pub(crate) fn add_events(&mut self, keys: impl IntoIterator<Item = Key>) -> Result<(), Error> {
        self.add(keys.into_iter().map(of_event))
    }

    /// Spares reading these sessions again until they grow on this day.
    pub(crate) fn add_sessions<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) -> Result<(), Error> {
        let date = self.date;
        self.add(entries.into_iter().map(|entry| of_session(entry, date)))
    }

    fn add(&mut self, marks: impl Iterator<Item = String>) -> Result<(), Error> {
        let before = self.done.len();
        self.done.extend(marks);
        if self.done.len() == before {
            return Ok(());
        }
        let lines: String = self.done.iter().flat_map(|mark| [mark, "\n"]).collect();
        Ok(files::replace(&self.file, lines.as_bytes(), Durability::Synced)?)
    }
}

fn of_event(key: Key) -> String {
    Key::of([b"compiled".as_slice(), key.as_bytes()]).citation()
}

fn of_session(entry: &Entry, date: Date) -> String {
    let day = entry.digest.days.iter().find(|day| day.date == date);
    let extent = day.map(|day| format!("{} {} {} {}", day.first, day.last, day.requests, day.calls));
    Key::of([entry.log.to_string(), extent.unwrap_or_default()]).citation()
}

/// From the index alone: no log is read.
pub(crate) fn compile_backlog(
    snapshot: &Snapshot,
    project: Option<&str>,
    since: Option<Date>,
) -> Result<Backlog, Error> {
    let entries = snapshot.index.entries(project_filter(snapshot, project)?.as_deref())?;
    let mut days = BTreeMap::<_, Vec<_>>::new();
    for entry in &entries {
        let active = entry.digest.days.iter().filter(|day| Some(day.date) >= since);
        active.for_each(|day| days.entry(day.date).or_default().push(entry));
    }
    let mut backlog = Backlog::new();
    for (date, active) in days {
        let marks = CompiledDay::load(snapshot, date)?;
        for entry in active.into_iter().filter(|entry| !marks.done.contains(&of_session(entry, date))) {
            backlog.entry((date, entry.project.clone())).or_default().push(entry.clone());
        }
    }
    Ok(backlog)
}
