//! Projects a long session from its checkpoint, so that a flush costs what its new turns cost.

use envelope::{Envelope, Key};
use inbox::{LogEnd, LogId};
use projector::internal::{Advance, Checkpoint, Earlier, project_from};
use projector::{Observations, Session};
use recall::{Chunking, Index, Removals};
use serde::{Deserialize, Serialize};

use crate::store::{Error, WriteLock, rescan};

/// A shorter log is projected whole in a few milliseconds.
const LONG_LOG_BYTES: u64 = 1 << 20;

/// All that a flush needs to go on from where an earlier one made its cut.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub projection: Checkpoint,
    pub read: Read,
    pub removals: Removals,
    pub chunking: Chunking,
}

/// What has been read of a log.
#[derive(Default)]
pub(super) struct Events {
    pub source: String,
    pub seen: Observations,
    pub removals: Removals,
}

/// Lines of one generation of a log, each as its offset and the key of its event.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Read {
    generation: u32,
    /// Those that have to be read again.
    open: Vec<(u64, Key)>,
    last: Option<(u64, Key)>,
}

/// What a long session leaves in the index besides the rows that every session has.
#[derive(Default)]
pub(super) struct Long {
    /// That of the checkpoint which it was projected from.
    pub chunking: Option<Chunking>,
    pub next: Option<(Advance, Read, Removals)>,
}

/// Where a log ends, if it can have a checkpoint. Offsets count only in this machine's, and pruned turns have no events.
pub(super) fn long_log(lock: &WriteLock, log: &LogId) -> Result<Option<LogEnd>, Error> {
    let (inbox, end) = (lock.inbox(), lock.inbox().end_of(log)?);
    let is_long = end.bytes >= LONG_LOG_BYTES && inbox.is_only_here(log)? && !inbox.pruned_path(log).exists();
    Ok(is_long.then_some(end))
}

impl Events {
    pub(super) fn add(&mut self, envelope: Envelope) {
        if self.source.is_empty() {
            envelope.source().clone_into(&mut self.source);
        }
        self.removals.add(&envelope);
        self.seen.add(envelope);
    }

    /// `read` has the lines of these events.
    pub(super) fn project_long(self, from: Option<(Checkpoint, Earlier)>, mut read: Read) -> Option<(Session, Long)> {
        let (session, advance) = project_from(from, self.seen)?;
        if advance.is_none() {
            log::debug!("flush: no new checkpoint of {}, as something spans its last turns", session.id);
        }
        let next = advance.map(|advance| {
            read.open.retain(|(_, key)| advance.open.contains(key));
            (advance, read, self.removals)
        });
        Some((session, Long { chunking: None, next }))
    }
}

impl Read {
    pub(super) fn of(end: LogEnd) -> Self {
        Self { generation: end.generation, ..Self::default() }
    }

    pub(super) fn add(&mut self, offset: u64, key: Key) {
        self.open.push((offset, key));
        self.last = Some((offset, key));
    }

    /// Reads the open lines and the new ones, under today's rules. Returns `None` if the log has been rewritten.
    pub(super) fn go_on(
        &self,
        lock: &WriteLock,
        log: &LogId,
        mut each: impl FnMut(Envelope),
    ) -> Result<Option<Self>, Error> {
        let (Some(&(start, _)), Some(last)) = (self.open.first(), self.last) else { return Ok(None) };
        let mut lines = lock.inbox().follow_from(log, start)?;
        let mut read = Self { last: self.last, ..Self::of(lines.end_of()) };
        if read.generation != self.generation {
            return Ok(None);
        }
        // A power cut or a restored backup may have moved them.
        let mut known = self.open.iter().filter(|line| **line != last).chain([&last]).peekable();
        let (is_last_open, mut rescan) = (self.open.last() == Some(&last), rescan(lock, log)?);
        while let Some((offset, line)) = lines.next_placed()? {
            let expected = known.next_if(|(at, _)| *at == offset);
            if expected.is_none() && known.peek().is_some() {
                continue;
            }
            let event = serde_json::from_slice::<Envelope>(line).ok();
            if expected.is_some_and(|(_, key)| event.as_ref().map(Envelope::key) != Some(*key)) {
                return Ok(None);
            }
            let event = event.filter(|_| offset != last.0 || is_last_open);
            if let Some(event) = event.and_then(|event| rescan.line(event, line, expected.is_none())) {
                read.open.push((offset, event.key()));
                read.last = read.last.max(Some((offset, event.key())));
                each(event);
            }
        }
        rescan.save();
        Ok(known.peek().is_none().then_some(read))
    }
}

impl Long {
    /// `chunking` is that of the next checkpoint's settled turns.
    pub(super) fn save(self, index: &Index, log: &LogId, chunking: Option<Chunking>) -> Result<(), Error> {
        if self.chunking.is_none() {
            index.remove_checkpoint(log)?;
        }
        let Some(((advance, read, removals), chunking)) = self.next.zip(chunking) else { return Ok(()) };
        let Advance { checkpoint: projection, ties, .. } = advance;
        Ok(index.set_checkpoint(log, &Saved { projection, read, removals, chunking }, &ties)?)
    }
}
