//! Brings the notes and the index up to date with the log, one flush at a time.

mod forgetting;
mod long_session;
mod memories;
mod memory_deletion;
mod my_notes;
mod pass;
mod read;
mod removals;
mod seen_memories;
mod sweep;
mod vault;

use inbox::{LogId, files};
use projector::internal::Wording;
use recall::Index;
use sinks::Outbox;

pub(crate) use self::forgetting::{carry_out, finish_forgetting, forget_again, with_room};
pub(crate) use self::memories::{INDEX_MEMORIES, index_for_hooks, write_indexes};
pub(crate) use self::memory_deletion::{placed_like, plan_deletion, words_keys};
use self::my_notes::index_my_notes;
pub(crate) use self::my_notes::read_for_search;
use self::pass::Pass;
pub(crate) use self::read::{Wait, read, read_locked, read_with};
pub(crate) use self::removals::discard_state;
use self::removals::enforce_removals;
pub(crate) use self::seen_memories::withdraw_file;
use self::seen_memories::{follow_memories, have_memories_changed};
use self::sweep::{is_sweep_due, stale_logs, was_interrupted};
pub(crate) use self::vault::follow_vault;
use crate::ingest::{Reading, catch_up, drain_spools, read_followed, retry_later};
use crate::store::{CleanLines, Error, FlushRequest, Flushed, Snapshot, Store, WriteLock, finish_moving};

/// A flush of this many sessions takes longer than a reader should wait.
const LONG_FLUSH_SESSIONS: usize = 200;

/// Work that follows a flush when it is due. The layers above pass theirs in.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub is_due: fn(&Snapshot) -> Result<bool, Error>,
    pub run: fn(&WriteLock) -> Result<(), Error>,
}

/// Waits for the lock, flushes, and runs the tasks that are due.
pub(crate) fn now(store: &Store, tasks: &[Task]) -> Result<Flushed, Error> {
    exclusively(store, |lock| {
        let flushed = publish(lock)?;
        run_tasks(lock, tasks).map(|()| flushed)
    })
}

/// Flushes, and also writes the lists of memories in the vault.
pub(crate) fn publish(lock: &WriteLock) -> Result<Flushed, Error> {
    run(lock).inspect(|_| write_indexes(lock))
}

/// Runs `flush` in every scope, and adds up what it did.
pub(crate) fn each_scope(store: &Store, flush: impl Fn(&Store) -> Result<Flushed, Error>) -> Result<Flushed, Error> {
    let mut total = Flushed::default();
    for scope in store.scopes()? {
        let flushed = flush(&scope)?;
        total.sessions += flushed.sessions;
        total.saved_edits.extend(flushed.saved_edits);
        total.failures.extend(flushed.failures);
    }
    Ok(total)
}

/// The flush that a hook starts. It waits for nobody, and its errors become faults.
pub(crate) fn detached(store: &Store, request: &FlushRequest, tasks: &[Task]) {
    let flush = || {
        // Its own transcripts first, since no other flush knows the values to remove from them.
        catch_up(store, Reading::Own(&request.transcripts))?;
        files::touch(&store.paths().flush_wanted())?;
        while_wanted(store, tasks)
    };
    let record = |error: Error| store.faults().record("the notes were not brought up to date", &error.to_string());
    flush().unwrap_or_else(record);
    if !request.lag.is_zero() {
        std::thread::sleep(request.lag);
        // A store that was purged meanwhile must not come back.
        if store.paths().index().exists() {
            flush().unwrap_or_else(record);
        }
    }
}

/// Waits for the lock and runs `work` under it. Then it does any flush that found the lock taken meanwhile.
pub(crate) fn exclusively<T>(store: &Store, work: impl FnOnce(&WriteLock) -> Result<T, Error>) -> Result<T, Error> {
    let lock = store.lock()?;
    let result = work(&lock);
    drop(lock);
    // The work is done even if there is no room for another's flush.
    let again = while_wanted(store, &[]).or_else(|error| if error.is_unwritable() { Ok(()) } else { Err(error) });
    result.and_then(|value| again.map(|()| value))
}

fn while_wanted(store: &Store, tasks: &[Task]) -> Result<(), Error> {
    while store.paths().flush_wanted().exists() {
        let Some(lock) = store.try_lock()? else {
            log::debug!("flush: left to the holder of the lock");
            break;
        };
        run(&lock)?;
        run_tasks(&lock, tasks)?;
    }
    Ok(())
}

pub(crate) fn run_tasks(lock: &WriteLock, tasks: &[Task]) -> Result<(), Error> {
    let mut current = None;
    for task in tasks {
        let snapshot = current.take().map_or_else(|| lock.snapshot(), Ok)?;
        // The snapshot ends first, or it would keep the task's changes in the write-ahead log.
        current = (!(task.is_due)(&snapshot)?).then_some(snapshot);
        if current.is_none() {
            (task.run)(lock)?;
        }
    }
    lock.inbox().fill_reserve();
    // Without the tables, the limits are only slower to read.
    lock.inbox().index_record_limits().unwrap_or_else(|error| log::debug!("flush: {error}"));
    Ok(())
}

/// Takes in what is new, and projects the sessions that have grown.
pub(crate) fn run(lock: &WriteLock) -> Result<Flushed, Error> {
    take_in(lock)?;
    let is_sweep = is_sweep_due(lock)?;
    let update = |rebuild| {
        let flushed = without_deleted_memories(lock, project(lock, rebuild)?)?;
        if is_sweep {
            index_my_notes(lock)?;
        }
        Ok::<_, Error>(flushed)
    };
    update(false).or_else(|error| if error.is_index_damage() { update(true) } else { Err(error) })
}

/// Takes in what is new, and projects every session into a new index.
pub(crate) fn rebuild(lock: &WriteLock) -> Result<Flushed, Error> {
    take_in(lock)?;
    without_deleted_memories(lock, project(lock, true)?)
}

/// Projects every session into a new index, after a scrub. It takes nothing in, for which there may be no room.
pub(crate) fn reproject(lock: &WriteLock) -> Result<Flushed, Error> {
    project(lock, true)
}

/// Moves the vault if the config says so, and looks at its memories, since a deletion is noticed only within one folder.
pub(crate) fn settle_vault(lock: &WriteLock) -> Result<(), Error> {
    follow_vault(lock)?;
    if have_memories_changed(lock)? { run(lock).map(drop) } else { Ok(()) }
}

/// Runs a removal with the room that the store has set aside for it.
pub(crate) fn with_reserve<T>(lock: &WriteLock, removal: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    lock.inbox().release_reserve();
    let result = removal();
    lock.inbox().fill_reserve();
    result
}

fn without_deleted_memories(lock: &WriteLock, mut flushed: Flushed) -> Result<Flushed, Error> {
    if let Some(again) = follow_memories(lock)? {
        flushed.saved_edits.extend(again.saved_edits);
        flushed.failures = again.failures;
    }
    Ok(flushed)
}

/// Whatever is added here needs its check in `read::work_due`.
fn take_in(lock: &WriteLock) -> Result<(), Error> {
    files::remove(&lock.paths().flush_wanted())?;
    lock.faults().reserve();
    follow_vault(lock)?;
    finish_forgetting(lock)?;
    if let Err(error) = finish_moving(lock) {
        lock.faults().record("a project's files were not moved", &error.to_string());
    }
    drain_spools(lock)?;
    retry_later(lock)?;
    catch_up(lock, Reading::All)?;
    read_followed(lock)
}

fn project(lock: &WriteLock, rebuild: bool) -> Result<Flushed, Error> {
    let (paths, stamp) = (lock.paths(), lock.stamp()?);
    let current =
        (!rebuild).then(|| lock.open_index()).transpose()?.filter(|index| index.stamp().as_ref() == Some(&stamp));
    let (from_scratch, interrupted) = (current.is_none(), was_interrupted(lock));
    let stale = stale_logs(lock, current.as_ref(), interrupted)?;
    let why = match (rebuild, from_scratch, interrupted) {
        (true, ..) => "the index is being rebuilt",
        (_, true, _) => "the index is missing, or was made under other settings",
        (.., true) => "the last flush was interrupted, or the machine has restarted",
        _ => "only logs that have grown need it",
    };
    log::debug!("flush: projecting {} sessions, as {why}", stale.len());
    if stale.is_empty() && !from_scratch && !interrupted {
        files::remove(&paths.flush_unfinished())?;
        return Ok(Flushed::default());
    }
    let forgotten = enforce_removals(lock, &stale)?;
    if !forgotten.is_empty() {
        drop(current);
        let flushed = forget_again(lock, &forgotten)?;
        return if rebuild { project(lock, true) } else { Ok(flushed) };
    }

    let _long = (stale.len() >= LONG_FLUSH_SESSIONS).then(|| lock.begin_long_write()).transpose()?;
    queue_for_sinks(lock, &stale)?;
    lock.distrust_state()?;
    // A new index is built beside the old one, which readers use until it is complete.
    let beside = files::temporary(&paths.index());
    let index = match current {
        Some(index) => index.begin().map(|()| index)?,
        None => {
            CleanLines::forget_all(lock.inbox())?;
            Index::create(&beside, &stamp)?
        }
    };
    let [corrections, rules, harmless] = &lock.review_phrases();
    let pass = Pass::new(lock, index, Wording::with(corrections, rules, harmless), from_scratch || interrupted);
    // On a full disk, half an index would take the room that hooks need.
    let (index, projected, flushed) =
        pass.and_then(|pass| pass.run(&stale)).inspect_err(|_| drop(Index::discard(&beside)))?;
    if from_scratch {
        index.rename(&beside, &paths.index())?;
    }
    projected.iter().try_for_each(|(log, extent)| lock.inbox().settle(log, *extent))?;
    lock.inbox().shrink_pending();
    files::remove(&paths.flush_unfinished())?;
    // Most flushes are detached, and nobody sees their result.
    for copy in &flushed.saved_edits {
        lock.faults().record("a note that you had edited was replaced", &format!("your version is {copy}"));
    }
    if let Some(failure) = flushed.failures.first() {
        lock.faults().record("a note could not be written", failure);
    }
    Ok(flushed)
}

/// Tells each sink which sessions a flush found changed.
fn queue_for_sinks(lock: &WriteLock, logs: &[LogId]) -> Result<(), Error> {
    for settings in lock.capture().sinks() {
        let outbox = Outbox::new(lock.capture(), settings);
        logs.iter().try_for_each(|log| outbox.enqueue(log))?;
    }
    Ok(())
}
