//! Imports history that is already on disk.

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::Route;
use inbox::files::{self, At};

use crate::neighbours::is_neighbour_name;
use crate::parallel::{self, lock};
use crate::transcripts::{Pass, is_transcript_name};
use crate::{Engine, Error, Flushed, Progress, Skipped};

/// What an import did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    /// How many files were in a known format.
    pub files: usize,
    /// How many events were new.
    pub events: usize,
    /// How many events the user's settings kept out.
    pub withheld: usize,
    /// How many events of a neighbouring tool were passed over, because hooktrail has its own log of their session.
    pub recorded_already: usize,
    /// How many records were of a type that hooktrail does not know, and passed over.
    pub unknown_records: usize,
    /// How many lines could not be used.
    pub skipped_lines: usize,
    /// Those lines; of a transcript, the first hundred.
    pub skipped: Vec<Skipped>,
    /// Envelopes of a newer version, which are kept for a later hooktrail.
    pub later: Vec<Skipped>,
    /// Last lines that are not complete yet.
    pub unfinished: Vec<Skipped>,
    /// Files that could not be read. The others were not held up by them.
    pub failures: Vec<Error>,
    /// What the flush at the end did.
    pub flushed: Flushed,
}

impl Imported {
    pub(crate) fn add(&mut self, mut other: Self) {
        self.files += other.files;
        self.events += other.events;
        self.withheld += other.withheld;
        self.recorded_already += other.recorded_already;
        self.unknown_records += other.unknown_records;
        self.skipped_lines += other.skipped_lines;
        self.skipped.append(&mut other.skipped);
        self.later.append(&mut other.later);
        self.unfinished.append(&mut other.unfinished);
        self.failures.append(&mut other.failures);
    }
}

impl Engine {
    /// Imports files and folders, then flushes: transcripts, envelopes, and the files of Basic Memory, memory-events
    /// and AI Memory Compiler. The format of each is detected, and each session goes to the store of its own scope.
    ///
    /// It needs no open gate, but obeys control records. An import that was interrupted goes on where it stopped.
    /// Transcripts that another version of their adapter read are read again, whether or not `paths` names them.
    ///
    /// # Errors
    ///
    /// If the store cannot be written. A file that cannot be read is listed in the result instead.
    pub fn import(&self, paths: &[impl AsRef<Utf8Path>]) -> Result<Imported, Error> {
        self.import_with_history(paths, &[])
    }

    /// Like [`import`](Self::import), and looks in `history` too for the transcripts that must be read again. The
    /// first release's cursors do not say where theirs are.
    ///
    /// # Errors
    ///
    /// As for [`import`](Self::import).
    pub fn import_with_history(
        &self,
        paths: &[impl AsRef<Utf8Path>],
        history: &[Utf8PathBuf],
    ) -> Result<Imported, Error> {
        let stores = self.scopes()?;
        stores.iter().try_for_each(|store| store.catch_up(|_| true))?;
        let mut total = Imported::default();
        let mut inputs = Vec::new();
        for path in paths {
            match expand(path.as_ref()) {
                Ok(found) => inputs.extend(found),
                Err(error) => total.failures.push(error),
            }
        }
        let is_transcript = |path: &Utf8Path| is_transcript_name(path) || self.is_document(path);
        let mut earlier = self.known_transcripts()?;
        earlier.extend(history.iter().flat_map(|folder| expand(folder)).flatten().map(|input| input.path));
        earlier.retain(|path| is_transcript(path));
        let outdated = earlier.iter().filter(|path| stores.iter().any(|store| store.has_outdated(path)));
        inputs.extend(outdated.map(|path| Input { path: path.clone(), found_in_folder: true }));
        inputs.sort();
        inputs.dedup_by(|later, earlier| later.path == earlier.path);
        let named: HashSet<_> =
            inputs.iter().filter(|input| !input.found_in_folder).map(|input| input.path.clone()).collect();
        let no_transcripts = inputs.extract_if(.., |input| input.found_in_folder && !is_transcript(&input.path));
        let rest = Mutex::new(no_transcripts.map(|input| input.path).collect::<Vec<_>>());
        self.report(Progress::Reading(inputs.iter().map(|input| files::len(&input.path)).sum()));

        let pass = Pass::of_import(BTreeSet::from_iter(inputs.iter().map(|input| input.path.clone()).chain(earlier)));
        let total = Mutex::new(total);
        let read = |input: &Input| {
            let mut tally = Imported::default();
            let store = self.store_for(&input.path)?;
            if !store.import_file(&input.path, &pass, &mut tally)? {
                lock(&rest).push(input.path.clone());
            }
            lock(&total).add(tally);
            Ok(())
        };
        // A subagent may have run anywhere, so it must not be the one to say where its session began.
        let (subagents, sessions): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|input| is_companion(&input.path));
        for inputs in [sessions, subagents] {
            let (restricted, others) = self.restricted_first(&inputs, &pass)?;
            restricted.into_iter().try_for_each(read)?;
            parallel::for_each(&others, |input| read(input))?;
        }
        let mut total = std::mem::take(&mut *lock(&total));
        let unknown = self.import_neighbours(std::mem::take(&mut *lock(&rest)), &mut total)?;
        for path in unknown.into_iter().filter(|path| named.contains(path)) {
            let reason = "it is empty, or not a transcript or other file that hooktrail knows".into();
            total.failures.push(Error::Unreadable { path, reason });
        }
        total.skipped.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        total.flushed = self.each_scope(Self::flush)?;
        Ok(total)
    }

    /// Sets apart the inputs whose forks must wait for them, oldest first.
    fn restricted_first<'a>(
        &self,
        inputs: &'a [Input],
        pass: &Pass,
    ) -> Result<(Vec<&'a Input>, Vec<&'a Input>), Error> {
        let all = Mutex::new(Vec::new());
        parallel::for_each(&Vec::from_iter(inputs), |input| {
            let since = self.store_for(&input.path)?.restricted_since(&input.path, pass);
            lock(&all).push((since, *input));
            Ok(())
        })?;
        let mut all = std::mem::take(&mut *lock(&all));
        all.sort();
        let (others, restricted) = all.split_at(all.partition_point(|(since, _)| since.is_none()));
        let [restricted, others] = [restricted, others].map(|part| part.iter().map(|(_, input)| *input).collect());
        Ok((restricted, others))
    }

    /// Runs [`flush`](Self::flush) or [`rebuild`](Self::rebuild) in every scope, and adds up what they did.
    ///
    /// # Errors
    ///
    /// The first that `flush` returns.
    pub fn each_scope(&self, flush: impl Fn(&Self) -> Result<Flushed, Error>) -> Result<Flushed, Error> {
        let mut total = Flushed::default();
        for store in self.scopes()? {
            let flushed = flush(&store)?;
            total.sessions += flushed.sessions;
            total.saved_edits.extend(flushed.saved_edits);
            total.failures.extend(flushed.failures);
        }
        Ok(total)
    }

    /// The store that keeps a transcript's cursor: that of its session.
    fn store_for(&self, path: &Utf8Path) -> Result<Self, Error> {
        let has_scopes = self.capture().scopes()?.len() > 1;
        Ok(self.over(match has_scopes.then(|| self.first_draft(path)).flatten() {
            Some(draft) => {
                Route::find(self.capture(), &draft.source, &draft.source_session_id, draft.cwd.as_deref())?.capture
            }
            None => self.capture().clone(),
        }))
    }

    /// Returns false if the format is unknown. A failure of the file goes to `tally`; one of the store is an error.
    pub(crate) fn import_file(&self, path: &Utf8Path, pass: &Pass, tally: &mut Imported) -> Result<bool, Error> {
        match self.read_transcript(path, pass, tally) {
            Ok(known) => {
                tally.files += usize::from(known);
                Ok(known)
            }
            Err(error) if is_about(&error, path) => {
                tally.failures.push(error);
                Ok(true)
            }
            Err(error) => Err(error),
        }
    }
}

/// Whether a transcript is in the folder that another keeps beside it.
fn is_companion(path: &Utf8Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder.with_extension("jsonl").is_file())
}

pub(crate) fn is_about(error: &Error, file: &Utf8Path) -> bool {
    matches!(error, Error::Unreadable { path, .. } | Error::Store(inbox::Error::Io { path, .. }) if path == file)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Input {
    path: Utf8PathBuf,
    /// Then it is no error that its format is unknown.
    found_in_folder: bool,
}

fn expand(path: &Utf8Path) -> Result<Vec<Input>, Error> {
    let path = camino::absolute_utf8(path).and_then(|path| path.metadata().map(|_| path)).at("read", path)?;
    if !path.is_dir() {
        return Ok(vec![Input { path, found_in_folder: false }]);
    }
    let files = files::walk(&path)?.into_iter().filter(|path| is_transcript_name(path) || is_neighbour_name(path));
    Ok(files.map(|path| Input { path, found_in_folder: true }).collect())
}
