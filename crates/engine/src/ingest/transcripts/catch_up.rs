//! Reads on in the transcripts that hooks have named.

use std::fs::File;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Gate;
use capture::internal::Watch;
use inbox::files::{self, At};

use super::{Pass, is_transcript_name};
use crate::{Engine, Error, Faults, Imported};

/// How long a transcript is watched after its last change. The session's next hook starts a new watch.
const WATCH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

impl Engine {
    pub(crate) fn catch_up(&self, wanted: impl Fn(&Utf8Path) -> bool) -> Result<(), Error> {
        let pass = Pass::default();
        let open = self.capture().gate() == Gate::Open;
        // What is wanted may be a fork of a restricted session, which has to be read first.
        let wanted = |path: &Utf8Path| match open {
            true => wanted(path) || self.restricted_since(path, &pass).is_some(),
            false => self.is_withheld(path, &pass),
        };
        for watch in Watch::all(self.inbox())?.iter().filter(|watch| wanted(&watch.transcript)) {
            let path = watch.path(self.inbox());
            // A lock of its own, because on Windows a locked file cannot be read by others.
            let lock_path = self.inbox().paths().transcripts_lock();
            let one_reader: File = files::touch(&lock_path)?;
            one_reader.lock().at("lock", &lock_path)?;
            self.read_watched(watch, &pass)?;
            if [&path, &watch.transcript].into_iter().filter_map(|path| files::age(path)).all(|age| age > WATCH_FOR) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// The transcript that a watch names, and those that belong to it.
    pub(super) fn watched_files(&self, watch: &Watch) -> Vec<Utf8PathBuf> {
        let Some(adapter) = self.adapter(&watch.source) else { return Vec::new() };
        let companions = adapter.companions(&watch.transcript).and_then(|folder| files::walk(&folder).ok());
        let companions = companions.into_iter().flatten().filter(|path| is_transcript_name(path));
        let own = [watch.transcript.clone(), format!("{}.zst", watch.transcript).into()];
        own.into_iter().chain(companions).filter(|path| path.is_file()).collect()
    }

    fn read_watched(&self, watch: &Watch, pass: &Pass) -> Result<(), Error> {
        let mut tally = Imported::default();
        for path in self.watched_files(watch) {
            self.import_file(&path, pass, &mut tally)?;
        }
        let faults = Faults::of(self.capture().home());
        if let Some(skipped) = tally.skipped.last() {
            faults.record("a line of a transcript was skipped", &skipped.to_string());
        }
        for error in &tally.failures {
            faults.record("a transcript was not read", &error.to_string());
        }
        Ok(())
    }
}
