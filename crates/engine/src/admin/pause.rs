//! A break from capture.

use crate::flush;
use crate::ingest::forget_work_trees;
use crate::store::{Error, Store};

pub(crate) fn pause(store: &Store) -> Result<bool, Error> {
    if store.capture().pauses()?.since().is_some() {
        return Ok(false);
    }
    // A hook in the pause shuts out all of its transcript that is still unread.
    flush_and_set_paused(store, true)?;
    Ok(true)
}

pub(crate) fn unpause(store: &Store) -> Result<bool, Error> {
    let paused = store.capture().pauses()?.since().is_some();
    if paused {
        store.scopes()?.iter().try_for_each(forget_work_trees)?;
        // What is read while the pause lasts stays out by its key, whatever becomes of the clock.
        flush_and_set_paused(store, false)?;
    }
    Ok(paused)
}

/// A flush that fails must not stop the switch.
fn flush_and_set_paused(store: &Store, paused: bool) -> Result<(), Error> {
    if let Err(error) = flush::each_scope(store, |scope| flush::now(scope, &[])) {
        store.faults().record("the notes were not brought up to date", &error.to_string());
    }
    Ok(store.capture().set_paused(paused)?)
}
