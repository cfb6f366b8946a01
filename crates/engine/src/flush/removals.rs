//! Taking things out of a store: `scrub`, `forget` and `prune`, and today's rules on the way out.

#[path = "../store/clean_lines.rs"]
mod clean_lines;
#[path = "../maintenance/forget.rs"]
mod forget;
#[path = "../maintenance/forks.rs"]
mod forks;
#[path = "../maintenance/prune.rs"]
mod prune;
#[path = "../maintenance/purge.rs"]
mod purge;
#[path = "../store/pruned.rs"]
mod remains;
#[path = "../store/rules.rs"]
mod rules;
#[path = "../maintenance/scrub.rs"]
mod scrub;

use capture::internal::Watch;
use inbox::files::{self, At};
use inbox::{LogId, Rule};

pub(crate) use self::clean_lines::CleanLines;
pub use self::forget::{Forgetting, Selection};
pub use self::prune::Pruned;
pub use self::purge::Purged;
pub use self::scrub::{Scrub, Scrubbed};
use crate::{Engine, Error, Faults};

impl Engine {
    pub(crate) fn has_rule(&self, log: &LogId, rule: &Rule) -> Result<bool, Error> {
        Ok(self.inbox().controls(log)?.iter().any(|control| control.rule == *rule))
    }

    /// Takes out of these logs what was pruned, but was left by a kill or has come back from elsewhere. Returns the
    /// forgotten ones of which something is left.
    pub(crate) fn enforce_removals(&self, logs: &[LogId]) -> Result<Vec<LogId>, Error> {
        let mut forgotten = Vec::new();
        for log in logs {
            if self.has_rule(log, &Rule::Forgotten)? {
                let mut is_left = self.inbox().pruned_path(log).exists();
                let reading = self.inbox().read(log, |_| is_left = true)?;
                is_left |= reading.unreadable_lines > 0 || reading.damaged_archive;
                forgotten.extend(is_left.then(|| log.clone()));
            } else {
                self.drop_pruned_events(log)?;
            }
        }
        Ok(forgotten)
    }

    /// Removes the cursors, watches, faults and sinks' errors whose text `holds` something. All can be done without.
    fn discard_state(&self, holds: impl Fn(&str) -> bool) -> Result<(), Error> {
        let watches = Watch::all(self.inbox())?.into_iter().map(|watch| watch.path(self.inbox()));
        for path in watches.chain(files::walk(&self.inbox().paths().cursors())?) {
            if files::read(&path)?.is_some_and(|bytes| holds(&String::from_utf8_lossy(&bytes))) {
                files::remove(&path)?;
            }
        }
        sinks::Outbox::discard_messages(self.inbox(), &holds)?;
        Faults::of(self.capture().home()).discard(|fault| holds(&fault.cause));
        Ok(())
    }

    /// Deleted rows stay in SQLite's free pages, so the file goes, and the next projection starts from nothing.
    pub(crate) fn discard_index(&self) -> Result<(), Error> {
        recall::Index::discard(&self.inbox().paths().index())?;
        let briefings = self.inbox().paths().briefings();
        std::fs::remove_dir_all(&briefings).if_present("remove", &briefings)?;
        Ok(())
    }
}
