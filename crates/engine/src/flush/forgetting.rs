//! Carries out a saved plan to forget, so that the next flush finishes one that was killed.

use std::collections::BTreeSet;

use envelope::{Draft, Key};
use inbox::files::{self, Durability};
use inbox::{Control, LogId, Removal, Rule};
use serde::{Deserialize, Serialize};
use vault::Document;

use super::memories::write_indexes;
use super::removals::discard_state;
use crate::ingest::forget_quarantined;
use crate::store::{Error, WriteLock, past_damage};

/// Saved before anything is removed, so that the next flush finishes what a kill interrupted. It holds no text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ForgetPlan {
    pub logs: BTreeSet<String>,
    pub forks: BTreeSet<String>,
    pub keys: BTreeSet<Key>,
    pub ids: Vec<String>,
    pub stems: Vec<String>,
}

impl ForgetPlan {
    pub(crate) fn covers(&self, document: &Document) -> bool {
        match &document.owner {
            Some(owner) => self.logs.contains(owner),
            None => self.stems.iter().any(|stem| document.is_version_of(stem)),
        }
    }

    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric();
        self.ids.iter().chain(&self.stems).any(|name| {
            let stands_alone =
                |at: usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
            text.match_indices(name.as_str()).any(|(at, _)| stands_alone(at))
        })
    }
}

/// Removes what is left of sessions that were forgotten, perhaps on another machine.
pub(crate) fn forget_again(lock: &WriteLock, logs: &[LogId]) -> Result<(), Error> {
    let mut plan = ForgetPlan { logs: logs.iter().map(LogId::to_string).collect(), ..ForgetPlan::default() };
    lock.vault().documents(|document| {
        if plan.covers(&document) {
            plan.stems.extend(document.path.file_stem().map(str::to_owned));
        }
        Ok(())
    })?;
    save_plan(lock, &plan)?;
    finish_forgetting(lock)
}

/// Removes what a plan names, here and through any sync. The `verdicts` stand in for the decisions that go. The index
/// goes too, and is left for the caller to make anew.
pub(crate) fn carry_out(lock: &WriteLock, plan: &ForgetPlan, verdicts: &[Draft]) -> Result<(), Error> {
    lock.exclude_readers()?;
    finish_forgetting(lock)?;
    verdicts.iter().try_for_each(|verdict| lock.capture().record_own(verdict.clone()).map(drop))?;
    list_removals(lock, plan)?;
    save_plan(lock, plan)?;
    finish_forgetting(lock)
}

/// For the copies that a sync has made.
fn list_removals(lock: &WriteLock, plan: &ForgetPlan) -> Result<(), Error> {
    let inbox = lock.inbox();
    log_ids(&plan.logs).into_iter().try_for_each(|log| inbox.add_removal(&Removal::Forgotten { log }))?;
    for log in log_ids(&plan.forks) {
        let mut keys = Vec::new();
        inbox.read(&log, |event| keys.extend(plan.keys.get(&event.key())))?;
        if !keys.is_empty() {
            inbox.add_removal(&Removal::Dropped { log, keys })?;
        }
    }
    Ok(())
}

fn save_plan(lock: &WriteLock, plan: &ForgetPlan) -> Result<(), Error> {
    Ok(files::write_json(&lock.paths().forget_plan(), plan, Durability::Synced)?)
}

/// Carries out the saved plan, if there is one. Each step can be repeated.
pub(crate) fn finish_forgetting(lock: &WriteLock) -> Result<(), Error> {
    let path = lock.paths().forget_plan();
    let Some(bytes) = files::read(&path)? else { return Ok(()) };
    let plan: ForgetPlan = serde_json::from_slice(&bytes).map_err(|_| Error::Unreadable {
        path: path.clone(),
        reason: "it is damaged; delete it, and run `hooktrail forget` again".into(),
    })?;
    erase_events(lock, &plan)
        .map_err(|error| Error::ForgetUnfinished(error.to_string(), "the log, the notes and the index"))?;
    let notes = lock.vault().documents(|document| if plan.covers(&document) { document.erase() } else { Ok(()) });
    let state = lock.discard_index().and_then(|()| discard_state(lock, |text| plan.is_named_in(text)));
    notes.map_err(|error| Error::ForgetUnfinished(error.to_string(), "the notes and daily logs"))?;
    state.map_err(|error| Error::ForgetUnfinished(error.to_string(), "the index, the briefing and the daily logs"))?;
    write_indexes(lock);
    lock.sync_removals()?;
    Ok(files::remove(&path)?)
}

fn erase_events(lock: &WriteLock, plan: &ForgetPlan) -> Result<(), Error> {
    let inbox = lock.inbox();
    for log in log_ids(&plan.logs) {
        inbox.add_control(&log, &Control::new(lock.now(), Rule::Forgotten))?;
    }
    inbox.keep_out_records(&Vec::from_iter(plan.keys.iter().copied()))?;
    for log in log_ids(&plan.logs) {
        inbox.retain(&log, |_| false)?;
        files::remove(&files::temporary(&lock.inbox().pruned_path(&log)))?;
        files::remove(&lock.inbox().pruned_path(&log))?;
    }
    forget_quarantined(lock, &plan.logs, |text| plan.is_named_in(text))?;
    for fork in log_ids(&plan.forks) {
        past_damage(lock, inbox.retain(&fork, |event| event.is_none_or(|event| !plan.keys.contains(&event.key()))))?;
    }
    Ok(())
}

fn log_ids(names: &BTreeSet<String>) -> Vec<LogId> {
    names.iter().filter_map(|name| LogId::parse(name)).collect()
}
