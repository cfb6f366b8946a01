//! Finds out whether an answer came from an earlier state of the store.

use std::sync::{Arc, OnceLock};

use engine::{Engine, Progress};

/// What `work` returns, and a sentence of warning if that may be out of date.
pub(crate) fn watch<T>(engine: Engine, work: impl FnOnce(&Engine) -> T) -> (T, Option<String>) {
    let warning = Arc::new(OnceLock::new());
    let noted = Arc::clone(&warning);
    let answer = work(&engine.with_progress(move |progress| {
        if let Progress::Behind(cause) = progress {
            noted.get_or_init(|| format!("This may be out of date: {cause}."));
        }
    }));
    (answer, warning.get().cloned())
}
