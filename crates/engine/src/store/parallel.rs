//! Work spread over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::Error;

/// Each worker holds a whole session in memory.
const MAX_WORKERS: usize = 8;

/// Calls `work` on every item, taking them in order, and stops at the first error.
pub(crate) fn for_each<T: Sync>(items: &[T], work: impl Fn(&T) -> Result<(), Error> + Sync) -> Result<(), Error> {
    if items.len() < 2 {
        return items.iter().try_for_each(work);
    }
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut claimed = std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)));
        claimed.try_for_each(&work).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    // One more than the cores, since one is often waiting for a sync.
    let workers = (std::thread::available_parallelism().map_or(1, usize::from) + 1).min(MAX_WORKERS).min(items.len());
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..workers).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        others
            .into_iter()
            .try_for_each(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?;
        own
    })
}

/// The items that pass `test`, in order.
pub(crate) fn filter<T: Sync>(items: &[T], test: impl Fn(&T) -> Result<bool, Error> + Sync) -> Result<Vec<&T>, Error> {
    let passed = Mutex::new(Vec::new());
    for_each(&Vec::from_iter(0..items.len()), |&at| {
        test(&items[at]).map(|ok| locked(&passed).extend(ok.then_some(at)))
    })?;
    let mut passed = std::mem::take(&mut *locked(&passed));
    passed.sort_unstable();
    Ok(passed.into_iter().map(|at| &items[at]).collect())
}

/// Runs both, at once if there is enough to do to repay a thread. `b` should be the one that needs more memory, because
/// glibc grows a new thread's heap with a system call for each page.
pub(crate) fn join<A: Send, B>(is_long: bool, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    if !is_long {
        return (a(), b());
    }
    std::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), b());
        (a.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), b)
    })
}

/// A worker's panic is passed on when it is joined, so poisoning adds nothing.
pub(crate) fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
