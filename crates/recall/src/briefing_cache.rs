//! Small files that each flush leaves ready, so that a session start costs the same however large the store is.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::{StartedBy, Timestamp};
use inbox::Inbox;
use inbox::files::{self, At, Durability};
use projector::{Digest, Place};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::briefing::{join, says_something};
use crate::{Entry, Error, Index};

/// A briefing can draw on this many of a project's last sessions, and on the last one of as many other branches.
const RECENT_SESSIONS: usize = 8;
/// It can also draw on this many earlier sessions of the same tasks.
const EARLIER_SESSIONS: usize = 16;
/// The most that one task has, of which one is its first.
const SESSIONS_OF_TASK: usize = 6;
/// How many sessions back all those are looked for.
const REACH: u32 = 64;

/// One of a project's last sessions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recent {
    /// What had happened when it was last projected.
    pub digest: Digest,
    /// How far its log reached then.
    pub extent: i64,
    /// Its prompts that the user has since accepted or rejected as memories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reviewed: Vec<Reviewed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reviewed {
    pub prompt: String,
    /// The sentences of it that made the candidate.
    pub said: String,
}

impl Recent {
    /// A session that the cache lacks. If it is older than those in a full cache, nobody can say which of its
    /// corrections and rules have been decided on, so all are left out.
    pub fn unlisted(digest: Digest, listed: &[Self]) -> Self {
        let was_dropped = listed.iter().filter(|it| it.digest.last_active >= digest.started).count() >= RECENT_SESSIONS;
        let own = digest.corrections.iter().chain(&digest.rules).filter(|_| was_dropped);
        let reviewed = own.map(|said| Reviewed { prompt: said.clone(), said: said.clone() }).collect();
        Self { digest, extent: 0, reviewed }
    }

    /// What a briefing may tell of it.
    pub fn unreviewed(mut self) -> Digest {
        self.reviewed.iter().for_each(|it| self.digest.omit(&it.prompt, &it.said));
        self.digest
    }

    /// What a briefing may tell of one of its prompts.
    pub fn unreviewed_part(&self, prompt: String) -> String {
        self.reviewed.iter().fold(prompt, |prompt, it| Digest::rest_of(&prompt, &it.said))
    }
}

impl Index {
    /// The sessions that a project's briefing can draw on.
    pub fn recent(&self, project: &str) -> Result<Vec<Recent>, Error> {
        let mut entries = Vec::new();
        // Apart, so that no number of a program's runs leaves a person's work out.
        for started_by in [StartedBy::Person, StartedBy::Program] {
            entries.extend(worth_keeping(self.latest_by(project, started_by, REACH)?));
        }
        let reviewed = self.reviewed_prompts(project, &Vec::from_iter(entries.iter().map(|entry| &entry.log)))?;
        let recent = entries.into_iter().map(|Entry { log, digest, .. }| {
            let reviewed = reviewed.iter().filter(|(of, _)| *of == log).map(|(_, prompt)| prompt.clone()).collect();
            Ok(Recent { extent: self.extent(&log)?, reviewed, digest })
        });
        recent.collect()
    }
}

/// Those of a project's `latest` sessions that a briefing may need, without what it does not.
fn worth_keeping(latest: Vec<Entry>) -> impl Iterator<Item = Entry> {
    let mut branches = HashSet::new();
    let is_recent = |at: &usize| branches.insert(&latest[*at].digest.branch) || *at < RECENT_SESSIONS;
    let recent = Vec::from_iter((0..latest.len()).filter(is_recent).take(2 * RECENT_SESSIONS));
    let telling = Vec::from_iter((0..latest.len()).filter(|&at| says_something(&latest[at].digest)));
    let tasks = join(&Vec::from_iter(telling.iter().map(|&at| &latest[at].digest)));
    let tasks = tasks.into_iter().map(|task| Vec::from_iter(task.into_iter().map(|at| telling[at])));
    let mut earlier = Vec::new();
    for task in tasks.filter(|task| task.iter().any(|at| recent.contains(at))) {
        let has_plan = task.iter().find(|&&at| latest[at].digest.handover.plan.is_some());
        for at in task.last().into_iter().chain(has_plan).chain(task.iter().take(SESSIONS_OF_TASK - 1)) {
            if earlier.len() < EARLIER_SESSIONS && !recent.contains(at) && !earlier.contains(at) {
                earlier.push(*at);
            }
        }
    }
    latest.into_iter().enumerate().filter_map(move |(at, mut entry)| {
        entry.digest.days.clear();
        (recent.contains(&at) || earlier.contains(&at)).then_some(entry)
    })
}

/// What a briefing is made from.
#[derive(Debug)]
pub struct BriefingCache {
    folder: Utf8PathBuf,
}

impl BriefingCache {
    /// The briefing cache of a store.
    pub fn of(inbox: &Inbox) -> Self {
        Self { folder: inbox.paths().briefings() }
    }

    /// Each place where a session ran and when the first began, or `None` if they have to be listed again.
    pub fn places(&self) -> Option<Vec<(Place, Timestamp)>> {
        read(&self.folder.join("places"))
    }

    /// Replaces the list of places.
    pub fn set_places(&self, places: &[(Place, Timestamp)]) -> Result<(), Error> {
        write(&self.folder.join("places"), &places)
    }

    /// A project's last sessions, or `None` if its file is missing or damaged.
    pub fn recent(&self, project: &str) -> Option<Vec<Recent>> {
        read(&self.project_file(project))
    }

    /// Brings a project's file up to date with the index.
    pub fn refresh(&self, index: &Index, project: &str) -> Result<(), Error> {
        let recent = index.recent(project)?;
        let path = self.project_file(project);
        if recent.is_empty() { Ok(files::remove(&path)?) } else { write(&path, &recent) }
    }

    /// Brings every project's file up to date, and removes all else but the places, such as what a killed write left.
    pub fn renew(&self, index: &Index) -> Result<(), Error> {
        let mut kept = HashSet::from([self.folder.join("places")]);
        for project in index.project_names()? {
            self.refresh(index, &project)?;
            kept.insert(self.project_file(&project));
        }
        for entry in self.folder.read_dir_utf8().if_present("list", &self.folder)?.into_iter().flatten() {
            let path = entry.at("list", &self.folder)?.into_path();
            if !kept.contains(&path) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Removes every file.
    pub fn clear(&self) -> Result<(), Error> {
        Ok(files::walk(&self.folder)?.iter().try_for_each(|path| files::remove(path))?)
    }

    fn project_file(&self, project: &str) -> Utf8PathBuf {
        self.folder.join(format!("{project}.json"))
    }
}

fn read<T: DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    serde_json::from_str(&std::fs::read_to_string(path).ok()?).ok()
}

fn write(path: &Utf8Path, value: &impl Serialize) -> Result<(), Error> {
    Ok(files::write_json(path, value, Durability::Rebuildable)?)
}
