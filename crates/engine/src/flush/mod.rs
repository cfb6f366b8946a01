//! Brings the notes and the index up to date with the log, one flush at a time.

mod pass;
mod sweep;

use std::fs::{File, TryLockError};

use camino::Utf8PathBuf;
use inbox::files::{self, At};
use projector::internal::{Wording, listed};
use recall::Index;

use self::pass::Pass;
use crate::removal::CleanLines;
use crate::{Engine, Error, Faults, FlushRequest, Progress};

/// What a flush did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flushed {
    /// How many sessions' notes were brought up to date.
    pub sessions: usize,
    /// Where hand-edited notes were saved before they were replaced.
    pub saved_edits: Vec<Utf8PathBuf>,
    /// Why some notes could not be written. The others were not held up, and the next flush tries again.
    pub failures: Vec<String>,
}

impl Engine {
    /// Reads recent sessions' transcripts on, and projects every session that has grown. It waits for another flush.
    ///
    /// # Errors
    ///
    /// If the store cannot be read or written. Nothing is lost, and the next flush goes on.
    pub fn flush(&self) -> Result<Flushed, Error> {
        self.exclusively(|| self.flush_locked(false).inspect(|_| self.write_indexes()))
    }

    /// Like [`flush`](Self::flush), but discards the index and projects every session from its log.
    ///
    /// # Errors
    ///
    /// If the store cannot be read or written.
    pub fn rebuild(&self) -> Result<Flushed, Error> {
        self.exclusively(|| {
            // So that an import can fix a log that was damaged or lost.
            self.forget_cursors()?;
            self.flush_locked(true).inspect(|_| self.write_indexes())
        })
    }

    /// The flush that a hook starts. If another is running, it leaves the rest to that one. Errors go to [`Faults`].
    pub fn flush_detached(&self, request: &FlushRequest) {
        self.flush_for(request);
        if !request.lag.is_zero() {
            std::thread::sleep(request.lag);
            // A store that was purged meanwhile must not come back.
            if self.inbox().paths().index().exists() {
                self.flush_for(request);
            }
        }
    }

    fn flush_for(&self, request: &FlushRequest) {
        // Its own transcripts first, since no other flush knows the values to remove from them.
        let own = self.catch_up(|transcript| request.transcripts.iter().any(|own| own == transcript));
        let flushed = own.and_then(|()| {
            files::touch(&self.inbox().paths().flush_wanted())?;
            self.flush_while_wanted()
        });
        if let Err(error) = flushed {
            Faults::of(self.capture().home()).record("the notes were not brought up to date", &error.to_string());
        }
    }

    /// Catches up, then reads the index. A damaged one is rebuilt.
    pub(crate) fn read<T>(&self, query: impl Fn(&Index) -> Result<T, Error>) -> Result<T, Error> {
        let attempt = |rebuild| {
            self.flush_locked(rebuild)?;
            query(&Index::open(&self.inbox().paths().index())?)
        };
        let answer = self.exclusively(|| {
            attempt(false).or_else(|error| if error.is_index_damage() { attempt(true) } else { Err(error) })
        });
        // What a full or read-only disk already holds can still be read.
        match answer {
            Err(error) if error.is_unwritable() && self.inbox().paths().index().exists() => {
                self.report(Progress::Behind(error.to_string()));
                query(&Index::open(&self.inbox().paths().index())?)
                    .map_err(|own| if own.is_index_damage() { error } else { own })
            }
            answer => answer,
        }
    }

    /// Has the next flush check the vault and the ready-made briefings against the index.
    pub(crate) fn distrust_state(&self) -> Result<(), Error> {
        Ok(files::touch(&self.inbox().paths().flush_unfinished()).map(drop)?)
    }

    /// Runs `work` while no flush can.
    pub(crate) fn exclusively<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let lock = self.lock_file()?;
        lock.lock().at("lock", &self.inbox().paths().flush_lock())?;
        let result = work();
        drop(lock);
        let again = self.flush_while_wanted();
        result.and_then(|value| again.map(|()| value))
    }

    fn flush_while_wanted(&self) -> Result<(), Error> {
        while self.inbox().paths().flush_wanted().exists() {
            let lock = self.lock_file()?;
            match lock.try_lock() {
                Ok(()) => self.flush_locked(false)?,
                Err(TryLockError::WouldBlock) => break,
                Err(TryLockError::Error(error)) => Err(error).at("lock", &self.inbox().paths().flush_lock())?,
            };
        }
        Ok(())
    }

    fn lock_file(&self) -> Result<File, Error> {
        self.inbox().machine()?;
        Ok(files::touch(&self.inbox().paths().flush_lock())?)
    }

    pub(crate) fn flush_locked(&self, rebuild: bool) -> Result<Flushed, Error> {
        files::remove(&self.inbox().paths().flush_wanted())?;
        Faults::of(self.capture().home()).reserve();
        self.finish_forgetting()?;
        if let Err(error) = self.finish_moving() {
            Faults::of(self.capture().home()).record("a project's files were not moved", &error.to_string());
        }
        self.drain_spools()?;
        self.retry_later()?;
        self.catch_up(|_| true)?;
        let flushed = self
            .project(rebuild)
            .or_else(|error| if error.is_index_damage() { self.project(true) } else { Err(error) })?;
        self.apply_retention()?;
        self.archive_some()?;
        Ok(flushed)
    }

    fn project(&self, rebuild: bool) -> Result<Flushed, Error> {
        let (inbox, path) = (self.inbox(), self.inbox().paths().index());
        let capture::Review { corrections, rules, harmless, .. } = &self.capture().config().review;
        let phrases = [corrections, rules, harmless].map(|list| Vec::from_iter(list.iter().map(|it| listed(it))));
        let stamp = format!(
            "{} {} {} {} {} {phrases:?}",
            projector::RENDERER_VERSION,
            self.rules_fingerprint(),
            self.aliases_fingerprint()?,
            self.zone_name()?,
            self.vault_folder()
        );
        let current = if rebuild { None } else { Some(Index::open(&path)?).filter(|index| index.has_stamp(&stamp)) };
        let (from_scratch, interrupted) = (current.is_none(), inbox.paths().flush_unfinished().exists());
        let stale = self.stale_logs(current.as_ref(), interrupted)?;
        if stale.is_empty() && !from_scratch && !interrupted {
            return Ok(Flushed::default());
        }
        let forgotten = self.enforce_removals(&stale)?;
        if !forgotten.is_empty() {
            drop(current);
            self.forget_again(&forgotten)?;
            return self.project(true);
        }

        self.queue_for_sinks(&stale)?;
        self.distrust_state()?;
        let index = match current {
            Some(index) => index,
            None => {
                CleanLines::forget_all(inbox)?;
                Index::discard(&path).and_then(|()| Index::open(&path))?
            }
        };
        index.begin(from_scratch.then_some(&stamp))?;
        let flushed =
            Pass::new(self, index, Wording::with(&phrases[0], &phrases[1], &phrases[2]), from_scratch || interrupted)?
                .run(&stale)?;
        files::remove(&inbox.paths().flush_unfinished())?;
        // Most flushes are detached, and nobody sees their result.
        let faults = Faults::of(self.capture().home());
        for copy in &flushed.saved_edits {
            faults.record("a note that you had edited was replaced", &format!("your version is {copy}"));
        }
        if let Some(failure) = flushed.failures.first() {
            faults.record("a note could not be written", failure);
        }
        Ok(flushed)
    }
}
