//! Removes whole sessions, or a memory, for good.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;
use envelope::{Draft, Event, Key};
use inbox::{ForgottenTurn, LogId};
use jiff::civil::Date;
use projector::Place;
use recall::Entry;
use vault::{Document, Memory};

use super::forks::{Records, find_copied_turns, find_records};
use crate::flush::{self, carry_out, plan_deletion};
use crate::ingest::quarantined_sessions;
use crate::memory::find_dependents;
use crate::query::{SessionInfo, find_entry, find_memory, session_describer};
use crate::store::{
    BadRequest, Error, ForgetPlan, Snapshot, Store, WriteLock, documents_where, drop_unused_aliases, project_filter,
    project_names, read_pruned,
};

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
    /// A memory's id or path. If it is set, that memory is forgotten and no session is.
    pub memory: Option<String>,
    /// The sessions that another machine forgot.
    pub(crate) logs: Option<BTreeSet<LogId>>,
}

/// What [`Engine::forget`](crate::Engine::forget) will remove.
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
    /// The id of the memory that goes, if one was selected.
    pub memory: Option<String>,
    /// That memory's file and its superseded wordings, relative to the vault.
    pub memory_files: Vec<String>,
    pub(crate) turns: Vec<ForgottenTurn>,
    /// What is kept of those decisions.
    verdicts: Vec<Draft>,
    plan: ForgetPlan,
}

impl Forgetting {
    /// How many sessions go.
    pub fn count(&self) -> usize {
        self.plan.logs.len() - self.reviews
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count() == 0 && self.forks == 0 && self.memory.is_none()
    }

    /// Adds the copies of turns that another scope forgets.
    pub(crate) fn add_copies_of(&mut self, store: &Store, turns: &[ForgottenTurn]) -> Result<(), Error> {
        let mut records = Records::default();
        find_copied_turns(store, turns, |log| self.plan.logs.contains(&log.to_string()), &mut records)?;
        self.plan.forks.extend(names(&records.forks));
        self.plan.keys.append(&mut records.keys);
        self.forks = self.plan.forks.len();
        Ok(())
    }
}

pub(crate) fn plan_forgetting(snapshot: &Snapshot, selection: &Selection) -> Result<Forgetting, Error> {
    if *selection == Selection::default() {
        return Err(BadRequest::EmptySelection.into());
    }
    if let Some(name) = &selection.memory {
        return plan_forgetting_memory(snapshot, name);
    }
    let (mut forgetting, describe) = (Forgetting::default(), session_describer(snapshot)?);
    let (mut logs, mut citations) = (BTreeSet::new(), HashSet::new());
    for (log, entry) in select_logs(snapshot, selection)? {
        match entry {
            Some(entry) => {
                forgetting.sessions.push(describe(&entry));
                forgetting.plan.ids.push(entry.digest.id);
                forgetting.plan.stems.push(entry.stem);
            }
            None => forgetting.unlisted.push(log.clone()),
        }
        if let Some(pruned_log) = read_pruned(snapshot, &log)? {
            let session = pruned_log.session.into_session();
            let said = session.turns.iter().flat_map(|turn| &turn.answers).map(|answer| answer.key);
            let keys = session.prompts().map(|prompt| prompt.key).chain(session.calls().map(|call| call.key));
            citations.extend(keys.chain(said).chain([session.key]).map(|key| key.citation()));
        }
        logs.insert(log);
    }
    forgetting.sessions.sort_by(|a, b| a.started.cmp(&b.started));
    let mut records = Records::default();
    for family in logs.iter().map(|log| snapshot.index.family(log)).collect::<Result<BTreeSet<_>, _>>()? {
        find_records(snapshot, &family, &logs, &mut records)?;
    }
    for log in &logs {
        let mut prompts = Vec::new();
        snapshot.inbox().read(log, |event| {
            let is_own_prompt =
                matches!(event.event(), Event::PromptSubmitted(_)) && records.keys.contains(&event.key());
            prompts.extend(is_own_prompt.then(|| event.into_draft()));
        })?;
        forgetting.turns.extend(ForgottenTurn::all_in(log, &prompts, snapshot.now()));
    }
    // No key ties a fork to a parent whose transcript was never read.
    let unread = Vec::from_iter(forgetting.turns.iter().filter(|turn| turn.is_unread()).cloned());
    find_copied_turns(snapshot, &unread, |log| logs.contains(log), &mut records)?;
    citations.extend(records.keys.iter().map(Key::citation));
    forgetting.forks = records.forks.len();
    let mut dependents = find_dependents(snapshot, &logs, &citations)?;
    (forgetting.reviews, forgetting.verdicts) = (dependents.logs.len(), dependents.verdicts);
    logs.append(&mut dependents.logs);
    let plan = &mut forgetting.plan;
    (plan.logs, plan.forks, plan.keys) = (names(&logs), names(&records.forks), records.keys);
    find_personal_text(snapshot, &mut forgetting, &citations)?;
    Ok(forgetting)
}

fn plan_forgetting_memory(snapshot: &Snapshot, name: &str) -> Result<Forgetting, Error> {
    let (mut forgetting, vault) = (Forgetting::default(), snapshot.vault());
    let retired = vault.superseded_files()?;
    let retired = Vec::from_iter(retired.iter().filter_map(|listed| vault.read_memory(listed).ok()?));
    let decided = snapshot.index.decisions()?.into_iter().map(|filed| filed.item.payload);
    let mut decided = decided.filter(|decision| !decision.is_deletion()).filter_map(|decision| decision.memory);
    let id = match find_memory(snapshot, name, None) {
        Ok(article) => {
            // What is shown of a path is redacted.
            let rules = snapshot.rules()?;
            let is_it = |memory: &Memory| rules.text(&projector::neutralise(&memory.file)) == article.path;
            let memory =
                vault.memories(None)?.into_iter().find(is_it).ok_or(Error::MemoryGone(article.path.clone()))?;
            forgetting.memory_files.push(memory.file);
            memory.id
        }
        // Its file may be retired, or long gone.
        Err(error @ Error::NotFound { .. }) => {
            let retired = retired.iter().find(|memory| memory.id == name || memory.file == name);
            retired.map(|memory| memory.id.clone()).or_else(|| decided.find(|id| id == name)).ok_or(error)?
        }
        Err(error) => return Err(error),
    };
    forgetting.memory_files.extend(retired.into_iter().filter(|memory| memory.id == id).map(|memory| memory.file));
    forgetting.verdicts.extend(plan_deletion(snapshot, &id, &mut forgetting.plan)?);
    (forgetting.reviews, forgetting.memory) = (forgetting.plan.logs.len(), Some(id));
    Ok(forgetting)
}

pub(crate) fn forget(lock: &WriteLock, forgetting: &Forgetting) -> Result<(), Error> {
    let flushed = flush::with_reserve(lock, || {
        // First, so that the next flush goes on if this is killed.
        forgetting.memory_files.iter().try_for_each(|file| lock.vault().delete_memory(file))?;
        flush::with_room(lock, || Ok(lock.inbox().keep_out_turns(&forgetting.turns)?))?;
        carry_out(lock, &forgetting.plan, &forgetting.verdicts)
    })?;
    drop_unused_aliases(lock)?;
    flushed.failures.first().map_or(Ok(()), |failure| Err(Error::ForgetUnfinished(failure.clone(), "that file")))
}

fn select_logs(snapshot: &Snapshot, selection: &Selection) -> Result<Vec<(LogId, Option<Entry>)>, Error> {
    let quarantined = quarantined_sessions(snapshot)?;
    let mut logs = Vec::from_iter(&snapshot.inbox().sessions()? | &quarantined);
    logs.retain(|log| selection.logs.as_ref().is_none_or(|named| named.contains(log)));
    let project = project_filter(snapshot, selection.project.as_deref())?;
    if let Some(name) = &selection.session {
        logs.retain(|log| log.is_session(name));
        if name == "last" && project.is_some() {
            logs = snapshot.index.latest(project.as_deref(), 1)?.into_iter().map(|entry| entry.log).collect();
        } else if logs.is_empty() {
            logs.push(find_entry(snapshot, name)?.log);
        }
    }
    let (mut projects, zone) = (project_names(snapshot, snapshot.index.places()?)?, snapshot.zone()?);
    let mut selected = Vec::new();
    for log in logs {
        let entry = snapshot.index.entry(&log)?;
        let (mut filed, mut days) = (None, Vec::new());
        if let Some(entry) = &entry {
            (filed, days) = (Some(entry.project.clone()), entry.digest.days.iter().map(|day| day.date).collect());
        } else {
            snapshot.inbox().read(&log, |event| {
                filed.get_or_insert_with(|| projects.name(&Place::of(event.as_ref()), event.ts()));
                days.push(zone.to_datetime(event.ts()).date());
            })?;
        }
        let Selection { since, before, .. } = selection;
        let in_range = |day: &Date| since.is_none_or(|since| *day >= since) && before.is_none_or(|end| *day < end);
        let is_dated = since.is_some() || before.is_some();
        let exists = filed.is_some() || quarantined.contains(&log);
        if exists && (project.is_none() || project == filed) && (!is_dated || days.iter().any(in_range)) {
            selected.push((log, entry));
        }
    }
    Ok(selected)
}

fn find_personal_text(store: &Store, forgetting: &mut Forgetting, citations: &HashSet<String>) -> Result<(), Error> {
    let cites = |text: &str| {
        text.split(|c: char| !c.is_ascii_hexdigit())
            .any(|word| word.get(..12).is_some_and(|key| citations.contains(key)))
    };
    let Forgetting { plan, my_notes, edited, citing, .. } = forgetting;
    let is_affected = |it: &Document| plan.covers(it) || plan.is_named_in(&it.personal) || cites(&it.personal);
    documents_where(store, is_affected, |document| {
        if plan.covers(&document) {
            my_notes.extend(document.my_notes_file());
            edited.extend(document.is_edited().then_some(document.path));
        } else {
            citing.push(document.path);
        }
        Ok(())
    })
}

fn names(logs: &BTreeSet<LogId>) -> BTreeSet<String> {
    logs.iter().map(LogId::to_string).collect()
}
