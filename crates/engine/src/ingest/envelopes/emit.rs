//! Envelopes from a running producer.

use std::io::Read;

use camino::Utf8Path;
use capture::Gate;
use inbox::files::At;

use super::split::Items;
use super::{Batch, Way};
use crate::{Engine, Error, FlushRequest, Skipped};

/// What became of a producer's envelopes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Emitted {
    /// How many are now on disk.
    pub stored: usize,
    /// How many the user's settings kept out.
    pub withheld: usize,
    /// Those that were not valid. The others were not held up by them.
    pub refused: Vec<Skipped>,
    /// Those of a newer version, which are kept for a later hooktrail.
    pub later: Vec<Skipped>,
    /// Why nothing is captured at all, if the gate is closed or capture is paused.
    pub not_capturing: Option<String>,
    /// Set if the notes are now behind. Pass it to [`Engine::flush_detached`], or call [`Engine::flush`].
    pub flush: Option<FlushRequest>,
}

impl Engine {
    /// Stores the envelopes in `input`: JSON Lines, an array, or pretty-printed objects. What has arrived is on disk
    /// before more is waited for.
    ///
    /// Refusals call the input `name`. An envelope with neither `cwd` nor `project_hint` happened in `folder`.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or the store cannot be written.
    pub fn emit(&self, input: impl Read, name: &Utf8Path, folder: &Utf8Path) -> Result<Emitted, Error> {
        let (mut items, mut batch) = (Items::new(input), Batch::new(self, Way::Emit(folder)));
        batch.begin(name, self.capture().now());
        while let Some(item) = items.next_item().at("read", name)? {
            batch.add(item)?;
            if items.is_drained() {
                batch.commit()?;
            }
        }
        batch.commit()?;
        let tally = batch.tally;
        Ok(Emitted {
            stored: tally.events,
            withheld: tally.withheld,
            refused: tally.skipped,
            later: tally.later,
            not_capturing: self.why_not_capturing()?,
            flush: (tally.events > 0).then(|| FlushRequest::new(self.capture(), Vec::new())),
        })
    }

    pub(crate) fn why_not_capturing(&self) -> Result<Option<String>, Error> {
        Ok(match self.capture().gate() {
            Gate::Open => self.capture().pauses()?.since().map(|_| "capture is paused; run `hooktrail unpause`".into()),
            gate => Some(gate.to_string()),
        })
    }
}
