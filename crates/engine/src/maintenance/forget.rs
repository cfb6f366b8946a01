//! Removes whole sessions, for good.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;
use envelope::{Draft, Key};
use inbox::files::{self, Durability};
use inbox::{Control, LogId, Removal, Rule};
use jiff::civil::Date;
use projector::Place;
use recall::{Entry, Index};
use serde::{Deserialize, Serialize};
use vault::Document;

use super::forks::Records;
use crate::sessions::find;
use crate::{Engine, Error, SessionInfo};

/// Which sessions to forget: those that meet every condition that is set. At least one must be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// A session's id, the start of it, or `last`.
    pub session: Option<String>,
    /// A project's name or folder.
    pub project: Option<String>,
    /// Sessions that were active on this day or later, in the store's time zone.
    pub since: Option<Date>,
    /// Sessions that were active before this day. With `since`, one day must meet both.
    pub before: Option<Date>,
    /// The sessions that another machine forgot.
    pub(crate) logs: Option<BTreeSet<LogId>>,
}

/// What [`Engine::forget`] will remove.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Forgetting {
    /// The sessions that have a note.
    pub sessions: Vec<SessionInfo>,
    /// The logs of the sessions in which nothing happened.
    pub unlisted: Vec<LogId>,
    /// How many forks stay, without the history that they copied.
    pub forks: usize,
    /// Notes and copies of them that a person edited. They go, edits and all.
    pub edited: Vec<Utf8PathBuf>,
    /// Where the notes' `## My notes` sections are kept.
    pub my_notes: Vec<Utf8PathBuf>,
    /// Memories and other files of a person's that cite the sessions. They are left as they are.
    pub citing: Vec<Utf8PathBuf>,
    /// How many proposals and decisions go too, because they quote the sessions.
    pub reviews: usize,
    /// What is kept of those decisions.
    verdicts: Vec<Draft>,
    plan: Plan,
}

/// Saved before anything is removed, so that the next flush finishes what a kill interrupted. It holds no text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Plan {
    logs: BTreeSet<String>,
    forks: BTreeSet<String>,
    keys: BTreeSet<Key>,
    ids: Vec<String>,
    stems: Vec<String>,
}

impl Plan {
    fn covers(&self, document: &Document) -> bool {
        match &document.owner {
            Some(owner) => self.logs.contains(owner),
            None => self.stems.iter().any(|stem| document.is_version_of(stem)),
        }
    }

    fn is_named_in(&self, text: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric();
        self.ids.iter().chain(&self.stems).any(|name| {
            let stands_alone =
                |at: usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
            text.match_indices(name.as_str()).any(|(at, _)| stands_alone(at))
        })
    }
}

impl Forgetting {
    /// How many sessions go.
    pub fn count(&self) -> usize {
        self.plan.logs.len() - self.reviews
    }
}

impl Engine {
    /// What forgetting these sessions would remove. Nothing is removed yet.
    ///
    /// # Errors
    ///
    /// If the selection is empty, or names a session or project that is not there.
    pub fn plan_forgetting(&self, selection: &Selection) -> Result<Forgetting, Error> {
        if *selection == Selection::default() {
            return Err(Error::Refused("name a session, a project or a date to forget".into()));
        }
        self.read(|index| {
            let (mut forgetting, describe) = (Forgetting::default(), self.describer()?);
            let (mut logs, mut citations) = (BTreeSet::new(), HashSet::new());
            for (log, entry) in self.select(index, selection)? {
                match entry {
                    Some(entry) => {
                        forgetting.sessions.push(describe(&entry));
                        forgetting.plan.ids.push(entry.digest.id);
                        forgetting.plan.stems.push(entry.stem);
                    }
                    None => forgetting.unlisted.push(log.clone()),
                }
                if let Some(remains) = self.remains(&log)? {
                    let session = remains.session.into_session();
                    let said = session.turns.iter().flat_map(|turn| &turn.answers).map(|answer| answer.key);
                    let keys = session.prompts().map(|prompt| prompt.key).chain(session.calls().map(|call| call.key));
                    citations.extend(keys.chain(said).chain([session.key]).map(|key| key.citation()));
                }
                logs.insert(log);
            }
            forgetting.sessions.sort_by(|a, b| a.started.cmp(&b.started));
            let mut records = Records::default();
            for family in logs.iter().map(|log| index.family(log)).collect::<Result<BTreeSet<_>, _>>()? {
                self.find_records(&family, &logs, &mut records)?;
            }
            citations.extend(records.keys.iter().map(Key::citation));
            forgetting.forks = records.forks.len();
            let mut dependents = self.dependents(index, &logs, &citations)?;
            (forgetting.reviews, forgetting.verdicts) = (dependents.logs.len(), dependents.verdicts);
            logs.append(&mut dependents.logs);
            let plan = &mut forgetting.plan;
            (plan.logs, plan.forks, plan.keys) = (names(&logs), names(&records.forks), records.keys);
            self.find_personal_text(&mut forgetting, &citations)?;
            Ok(forgetting)
        })
    }

    /// Removes the sessions from the log, the vault and the index, and keeps them out from now on.
    ///
    /// # Errors
    ///
    /// If the store cannot be written. The message says what may still be visible, and every flush tries again.
    pub fn forget(&self, forgetting: &Forgetting) -> Result<(), Error> {
        self.exclusively(|| {
            self.finish_forgetting()?;
            forgetting.verdicts.iter().try_for_each(|verdict| self.capture().record_own(verdict.clone()).map(drop))?;
            self.list_removals(&forgetting.plan)?;
            self.save_plan(&forgetting.plan)?;
            self.finish_forgetting()?;
            let flushed = self.flush_locked(true).map_err(|error| unfinished("the daily logs", &error))?;
            self.drop_unused_aliases()?;
            flushed.failures.first().map_or(Ok(()), |failure| Err(unfinished("that file", failure)))
        })
    }

    fn select(&self, index: &Index, selection: &Selection) -> Result<Vec<(LogId, Option<Entry>)>, Error> {
        let held = self.held_sessions()?;
        let mut logs = Vec::from_iter(&self.inbox().sessions()? | &held);
        logs.retain(|log| selection.logs.as_ref().is_none_or(|named| named.contains(log)));
        if let Some(name) = &selection.session {
            logs.retain(|log| log.is_session(name));
            if logs.is_empty() {
                logs.push(find(index, name)?.log);
            }
        }
        let project = selection.project.as_deref().map(|project| self.project_named(index, project)).transpose()?;
        let (mut projects, zone) = (self.project_names(index.places()?)?, self.zone()?);
        let mut selected = Vec::new();
        for log in logs {
            let entry = index.entry(&log)?;
            let (mut filed, mut days) = (None, Vec::new());
            if let Some(entry) = &entry {
                (filed, days) = (Some(entry.project.clone()), entry.digest.days.iter().map(|day| day.date).collect());
            } else {
                self.inbox().read(&log, |event| {
                    filed.get_or_insert_with(|| projects.name(&Place::of(event.as_ref()), event.ts()));
                    days.push(zone.to_datetime(event.ts()).date());
                })?;
            }
            let Selection { since, before, .. } = selection;
            let in_range = |day: &Date| since.is_none_or(|since| *day >= since) && before.is_none_or(|end| *day < end);
            let is_dated = since.is_some() || before.is_some();
            let exists = filed.is_some() || held.contains(&log);
            if exists && (project.is_none() || project == filed) && (!is_dated || days.iter().any(in_range)) {
                selected.push((log, entry));
            }
        }
        Ok(selected)
    }

    fn find_personal_text(&self, forgetting: &mut Forgetting, citations: &HashSet<String>) -> Result<(), Error> {
        let cites = |text: &str| {
            text.split(|c: char| !c.is_ascii_hexdigit())
                .any(|word| word.get(..12).is_some_and(|key| citations.contains(key)))
        };
        Ok(self.vault().documents(|document| {
            if forgetting.plan.covers(&document) {
                forgetting.my_notes.extend(document.my_notes_file());
                forgetting.edited.extend(document.is_edited().then_some(document.path));
            } else if forgetting.plan.is_named_in(&document.personal) || cites(&document.personal) {
                forgetting.citing.push(document.path);
            }
            Ok(())
        })?)
    }

    /// Removes what is left of sessions that were forgotten, perhaps on another machine.
    pub(crate) fn forget_again(&self, logs: &[LogId]) -> Result<(), Error> {
        let mut plan = Plan { logs: logs.iter().map(LogId::to_string).collect(), ..Plan::default() };
        self.vault().documents(|document| {
            if plan.covers(&document) {
                plan.stems.extend(document.path.file_stem().map(str::to_owned));
            }
            Ok(())
        })?;
        self.save_plan(&plan)?;
        self.finish_forgetting()
    }

    /// For the copies that a sync has made.
    fn list_removals(&self, plan: &Plan) -> Result<(), Error> {
        let inbox = self.inbox();
        parse(&plan.logs).into_iter().try_for_each(|log| inbox.add_removal(&Removal::Forgotten { log }))?;
        for log in parse(&plan.forks) {
            let mut keys = Vec::new();
            inbox.read(&log, |event| keys.extend(plan.keys.get(&event.key())))?;
            if !keys.is_empty() {
                inbox.add_removal(&Removal::Dropped { log, keys })?;
            }
        }
        Ok(())
    }

    fn plan_file(&self) -> Utf8PathBuf {
        self.inbox().paths().forget_plan()
    }

    fn save_plan(&self, plan: &Plan) -> Result<(), Error> {
        Ok(files::replace(&self.plan_file(), &serde_json::to_vec(plan).unwrap_or_default(), Durability::Synced)?)
    }

    /// Carries out the saved plan, if there is one. Each step can be repeated.
    pub(crate) fn finish_forgetting(&self) -> Result<(), Error> {
        let path = self.plan_file();
        let Some(bytes) = files::read(&path)? else { return Ok(()) };
        let plan: Plan = serde_json::from_slice(&bytes).map_err(|_| Error::Unreadable {
            path: path.clone(),
            reason: "it is damaged; delete it, and run `hooktrail forget` again".into(),
        })?;
        self.erase_events(&plan).map_err(|error| unfinished("the log, the notes and the index", &error))?;
        let notes = self.vault().documents(|document| if plan.covers(&document) { document.erase() } else { Ok(()) });
        let state = self.discard_index().and_then(|()| self.discard_state(|text| plan.is_named_in(text)));
        notes.map_err(|error| unfinished("the notes and daily logs", &error))?;
        state.map_err(|error| unfinished("the index, the briefing and the daily logs", &error))?;
        Ok(files::remove(&path)?)
    }

    fn erase_events(&self, plan: &Plan) -> Result<(), Error> {
        let inbox = self.inbox();
        for log in parse(&plan.logs) {
            inbox.add_control(&log, &Control::new(self.capture().now(), Rule::Forgotten))?;
        }
        inbox.keep_out_records(&Vec::from_iter(plan.keys.iter().copied()))?;
        for log in parse(&plan.logs) {
            inbox.retain(&log, |_| false)?;
            files::remove(&files::temporary(&self.inbox().pruned_path(&log)))?;
            files::remove(&self.inbox().pruned_path(&log))?;
        }
        self.forget_held(&plan.logs, |text| plan.is_named_in(text))?;
        for fork in parse(&plan.forks) {
            self.past_damage(inbox.retain(&fork, |event| event.is_none_or(|event| !plan.keys.contains(&event.key()))))?;
        }
        Ok(())
    }
}

fn names(logs: &BTreeSet<LogId>) -> BTreeSet<String> {
    logs.iter().map(LogId::to_string).collect()
}

fn parse(names: &BTreeSet<String>) -> Vec<LogId> {
    names.iter().filter_map(|name| LogId::parse(name)).collect()
}

fn unfinished(places: &str, cause: &impl std::fmt::Display) -> Error {
    Error::Refused(format!(
        "{cause}. What you asked to forget is still visible in {places}; `hooktrail flush` finishes removing it"
    ))
}
