//! Puts a session's rows in the index.

use inbox::LogId;
use projector::Session;
use projector::internal::{settled_turns, stored_turns};
use recall::{CommandRows, Document, Entry, LedgerRows, RelatedRows, ReviewRows, Work};

use super::{Pass, Shared};
use crate::flush::long_session::Long;
use crate::store::{Error, locked};

impl Pass<'_> {
    /// A log that holds only a proposal or a decision has these too.
    pub(super) fn index_for_review(&self, log: &LogId, session: Option<&Session>) -> Result<(), Error> {
        let findings = session
            .map(|session| ReviewRows::of(session, &session.occurrences(&self.wording)))
            .transpose()?
            .unwrap_or_default();
        let shared = &mut *locked(&self.shared);
        shared.any_decision |= findings.decides();
        Ok(shared.index.set_review_rows(log, &findings)?)
    }

    /// The rows are made outside the lock.
    pub(super) fn set_rows(&self, log: &LogId, listed: Option<(&Session, &Entry)>) -> Result<(), Error> {
        let session = listed.map(|(session, _)| session);
        let marks = session.map(LedgerRows::of).unwrap_or_default();
        let related = session.map(RelatedRows::of).unwrap_or_default();
        let commands = session.map(CommandRows::of).unwrap_or_default();
        let work = listed.map(|(session, entry)| (entry, Work::by_day(session, &self.zone)));
        let index = &locked(&self.shared).index;
        index.set_ledger_rows(log, &marks)?;
        index.set_related_rows(log, &related)?;
        index.set_commands(log, &commands)?;
        index.set_work(log, work)?;
        Ok(index.set_usage(log, session.map_or(&[], |session| &session.usage))?)
    }

    /// Splitting text into terms is most of the work, and is done outside the lock.
    pub(super) fn index(
        &self,
        log: &LogId,
        listed: Option<(&Session, &Entry)>,
        long: Option<Long>,
    ) -> Result<(), Error> {
        let (owner, session) = (log.to_string(), listed.map(|(session, _)| session));
        let turns = session.filter(|_| long.is_some()).map(|session| stored_turns(session, &self.zone));
        let (turns, long) = (turns.into_iter().flatten(), long.unwrap_or_default());
        let to_settle = long.next.as_ref().map(|(advance, ..)| advance.checkpoint.settled_turns());
        let indexed = locked(&self.shared).index.fingerprints(&owner)?;
        let document = |(session, entry)| {
            Document::of_session(session, entry, &self.zone, &indexed, long.chunking.as_ref(), to_settle)
        };
        let (document, chunking) = listed.map(document).unzip();
        let Shared { index, indexer, .. } = &mut *locked(&self.shared);
        indexer.set(index, &owner, document)?;
        index.set_stored_turns(log, session.map_or(0, settled_turns), turns)?;
        long.save(index, log, chunking.flatten())
    }
}
