//! Carries out a saved plan to forget, so that the next flush finishes one that was killed.
//!
//! The index loses the affected rows and is then copied without its free pages. If that fails or is interrupted, the
//! index is deleted instead, which needs no room and no trust in what it holds.

use std::collections::BTreeSet;

use envelope::Draft;
use inbox::{Control, LogId, Removal, Rule, files};
use recall::{BriefingCache, Index};

use super::memories::{index_memories, write_indexes};
use super::my_notes::index_my_notes;
use super::project;
use super::removals::discard_state;
use crate::ingest::forget_quarantined;
use crate::store::{CleanLines, Error, Flushed, ForgetPlan, WriteLock, documents_where, past_damage};

/// Removes what is left of sessions that were forgotten, perhaps on another machine.
pub(crate) fn forget_again(lock: &WriteLock, logs: &[LogId]) -> Result<Flushed, Error> {
    lock.exclude_readers()?;
    // The flush that found them may be part of another plan.
    let mut plan = ForgetPlan::saved(lock)?.unwrap_or_default();
    plan.logs.extend(logs.iter().map(LogId::to_string));
    let mut stems = Vec::new();
    documents_where(
        lock,
        |document| plan.covers(document),
        |document| {
            stems.extend(document.path.file_stem().map(str::to_owned));
            Ok(())
        },
    )?;
    plan.stems.append(&mut stems);
    with_room(lock, || plan.save(lock))?;
    forget(lock, &plan)
}

/// Removes what a plan names, here and through any sync. The `verdicts` stand in for the decisions that go.
pub(crate) fn carry_out(lock: &WriteLock, plan: &ForgetPlan, verdicts: &[Draft]) -> Result<Flushed, Error> {
    lock.exclude_readers()?;
    finish_forgetting(lock)?;
    with_room(lock, || {
        verdicts.iter().try_for_each(|verdict| lock.capture().record_own(verdict.clone()).map(drop))?;
        list_removals(lock, plan)?;
        plan.save(lock)
    })?;
    forget(lock, plan)
}

/// Runs a step that can be repeated, and if the disk is full, does so again in the room of the index.
pub(crate) fn with_room(lock: &WriteLock, step: impl Fn() -> Result<(), Error>) -> Result<(), Error> {
    step().or_else(|error| if error.is_full() { lock.discard_index().and_then(|()| step()) } else { Err(error) })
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

/// Carries out a plan that has just been saved.
fn forget(lock: &WriteLock, plan: &ForgetPlan) -> Result<Flushed, Error> {
    forget_in_place(lock, plan).or_else(|error| {
        log::debug!("forget: rebuilding the index, after this error: {error}");
        finish(lock, plan)?;
        project(lock, true).map_err(|error| Error::ForgetUnfinished(error.to_string(), "the daily logs"))
    })
}

fn forget_in_place(lock: &WriteLock, plan: &ForgetPlan) -> Result<Flushed, Error> {
    erase_events(lock, plan)?;
    erase_notes(lock, plan)?;
    untie(lock, &plan.affected())?;
    let flushed = project(lock, false)?;
    index_memories(lock)?;
    index_my_notes(lock)?;
    // In every project, since a decision that is gone no longer keeps a prompt out of briefings.
    BriefingCache::of(lock.inbox()).renew(&lock.snapshot()?.index)?;
    Index::erase_deleted(&lock.paths().index())?;
    CleanLines::forget_all(lock.inbox())?;
    lock.discard_traces()?;
    discard_state(lock, |text| plan.is_named_in(text))?;
    lock.sync_removals()?;
    files::remove(&lock.paths().forget_plan())?;
    Ok(flushed)
}

/// Has the next pass project these logs and their relatives, and find anew which of them share history.
fn untie(lock: &WriteLock, logs: &BTreeSet<LogId>) -> Result<(), Error> {
    let (index, mut relatives) = (lock.open_index()?, BTreeSet::new());
    for log in logs {
        if !relatives.contains(log) {
            relatives.extend(index.family(log)?);
        }
    }
    relatives.iter().try_for_each(|log| lock.inbox().mark_pending(log))?;
    index.begin()?;
    logs.iter().try_for_each(|log| index.remove_anchors(log))?;
    Ok(index.commit()?)
}

/// Carries out the plan that a kill left, if there is one. The index goes too, and is left for the caller to make anew.
pub(crate) fn finish_forgetting(lock: &WriteLock) -> Result<(), Error> {
    ForgetPlan::saved(lock)?.map_or(Ok(()), |plan| finish(lock, &plan))
}

/// Each step can be repeated.
fn finish(lock: &WriteLock, plan: &ForgetPlan) -> Result<(), Error> {
    with_room(lock, || erase_events(lock, plan))
        .map_err(|error| Error::ForgetUnfinished(error.to_string(), "the log, the notes and the index"))?;
    let notes = with_room(lock, || erase_notes(lock, plan));
    let state = lock.discard_index().and_then(|()| discard_state(lock, |text| plan.is_named_in(text)));
    notes.map_err(|error| Error::ForgetUnfinished(error.to_string(), "the notes and daily logs"))?;
    state.map_err(|error| Error::ForgetUnfinished(error.to_string(), "the index, the briefing and the daily logs"))?;
    write_indexes(lock);
    lock.sync_removals()?;
    Ok(files::remove(&lock.paths().forget_plan())?)
}

fn erase_notes(lock: &WriteLock, plan: &ForgetPlan) -> Result<(), Error> {
    documents_where(lock, |document| plan.covers(document), |document| Ok(document.erase()?))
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
