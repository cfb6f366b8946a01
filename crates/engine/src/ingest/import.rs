//! Imports history that is already on disk.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use inbox::files::At;

use super::importers::import_other_files;
use super::inputs::{Input, expand};
use super::transcripts::{
    Pass, Reading, Skipped, UNKNOWN_TABLES, catch_up, database_of, database_sessions, first_draft, follow,
    has_outdated, is_database, is_document, is_transcript, is_transcript_name, known_transcripts, read_transcript,
    restricted_since, size,
};
use crate::store::{Error, Flushed, Progress, Store, locked, parallel};

/// A batch is stored once its parsed objects take this much memory, however short its text.
pub(super) const BATCH_OBJECT_BYTES: usize = 32 << 20;
const UNKNOWN_FORMAT: &str =
    "it is empty, a transcript that is not saved as UTF-8, or in no format that hooktrail knows";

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
    /// How many events of another tool were passed over, because hooktrail has its own log of their session.
    pub recorded_already: usize,
    /// How many records were of a type that hooktrail does not know, and passed over.
    pub unknown_records: usize,
    /// How many lines could not be used.
    pub skipped_lines: usize,
    /// Those lines; of a transcript the first hundred, and of other files the first thousand.
    pub skipped: Vec<Skipped>,
    /// Envelopes of a newer version, which are kept for a later hooktrail.
    pub later: Vec<Skipped>,
    /// Last lines that are not complete yet.
    pub unfinished: Vec<Skipped>,
    /// Files that could not be read. The others were not held up by them.
    pub failures: Vec<Error>,
    /// What was found in a folder and not read, each with the reason.
    pub passed_over: Vec<(Utf8PathBuf, &'static str)>,
    /// What the flush at the end did.
    pub flushed: Flushed,
    /// What was found of each agent, by its name in a sentence.
    pub agents: BTreeMap<String, AgentHistory>,
    /// The transcripts that a history source read.
    pub(crate) histories: HashSet<Utf8PathBuf>,
    /// Those that wait for their folder's settings to be fixed.
    pub(crate) held_back: Vec<Utf8PathBuf>,
}

/// What an import found of one agent.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct AgentHistory {
    /// The ids of its sessions, new or not, without those that were kept out or in which nothing happened.
    pub sessions: BTreeSet<String>,
    /// How many events were new.
    pub events: usize,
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
        self.histories.extend(other.histories);
        self.held_back.append(&mut other.held_back);
        for (agent, more) in other.agents {
            let found = self.agents.entry(agent).or_default();
            // Not `append`, which would build the whole set anew for each file.
            found.sessions.extend(more.sessions);
            found.events += more.events;
        }
    }
}

/// Reads `paths` into the logs, and the transcripts in `history` that must be read again.
pub(crate) fn import(
    store: &Store,
    paths: &[impl AsRef<Utf8Path>],
    history: &[Utf8PathBuf],
) -> Result<Imported, Error> {
    let stores = store.scopes()?;
    stores.iter().try_for_each(|scope| catch_up(scope, Reading::All))?;
    let mut total = Imported::default();
    let (mut inputs, mut places) = (Vec::new(), Vec::new());
    // An agent may begin to use one later, as for its first subagent. The folders are those that hooks keep current.
    let is_usual_place = |path: &Utf8Path| history.iter().any(|place| place == path) && !path.is_dir();
    for path in paths {
        match expand(path.as_ref(), &mut total.passed_over) {
            Ok(found) => {
                let found = Vec::from_iter(found.into_iter().flat_map(|input| in_database(input, &mut total)));
                places.push((path.as_ref(), Vec::from_iter(found.iter().map(|input| input.path.clone()))));
                inputs.extend(found);
            }
            Err(_) if is_usual_place(path.as_ref()) => places.push((path.as_ref(), Vec::new())),
            Err(error) => total.failures.push(error),
        }
    }
    let mut earlier = known_transcripts(store)?;
    let folders = history.iter().filter(|folder| folder.is_dir());
    earlier.extend(folders.flat_map(|folder| expand(folder, &mut Vec::new())).flatten().map(|input| input.path));
    earlier.retain(|path| is_transcript(store, path));
    let outdated = earlier.iter().filter(|path| stores.iter().any(|scope| has_outdated(scope, path)));
    inputs.extend(outdated.map(|path| Input { path: path.clone(), found_in_folder: true }));
    inputs.sort();
    inputs.dedup_by(|later, earlier| later.path == earlier.path);
    let named: HashSet<_> =
        inputs.iter().filter(|input| !input.found_in_folder).map(|input| input.path.clone()).collect();
    let no_transcripts = inputs.extract_if(.., |input| input.found_in_folder && !is_transcript(store, &input.path));
    let mut rest = Vec::from_iter(no_transcripts.map(|input| input.path));
    store.report(Progress::Reading(inputs.iter().map(|input| size(&input.path)).sum()));

    let pass = Pass::of_import(BTreeSet::from_iter(inputs.iter().map(|input| input.path.clone()).chain(earlier)));
    rest.extend(import_files(store, inputs, &pass, &mut total)?);
    places.retain(|(place, found)| is_usual_place(place) || found.iter().any(|path| total.histories.contains(path)));
    for (place, _) in places {
        follow(store, &camino::absolute_utf8(place).at("read", place)?)?;
    }
    let unknown = import_other_files(store, rest, &mut total)?;
    for path in unknown {
        match named.contains(&path) {
            true => total.failures.push(Error::Unreadable { path, reason: UNKNOWN_FORMAT.into() }),
            false => total.passed_over.push((path, UNKNOWN_FORMAT)),
        }
    }
    // A harness keeps many files of its own among its transcripts.
    let stems = HashSet::<_>::from_iter(total.histories.iter().map(|path| stem(database_of(path).unwrap_or(path))));
    total.passed_over.retain(|(path, _)| {
        let is_harness_file = || {
            history.iter().any(|folder| path.starts_with(folder)) || is_companion(path) || stems.contains(&stem(path))
        };
        let may_be_history =
            || path.file_name().is_some_and(|name| name.contains(".jsonl")) || is_document(store, path);
        !named.contains(path) && (path.is_dir() || may_be_history() || !is_harness_file())
    });
    total.passed_over.sort();
    total.passed_over.dedup();
    total.skipped.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    log::debug!(
        "import: {} files gave {} new events; {} were kept out, and {} lines skipped",
        total.files,
        total.events,
        total.withheld,
        total.skipped_lines
    );
    Ok(total)
}

/// The sessions of a database, or else the file itself.
fn in_database(input: Input, tally: &mut Imported) -> Vec<Input> {
    if is_transcript_name(&input.path) || !is_database(&input.path) {
        return vec![input];
    }
    match (database_sessions(&input.path), input.path) {
        (Ok(Some(all)), _) => {
            tally.files += 1;
            return all.into_iter().map(|(path, _)| Input { path, found_in_folder: true }).collect();
        }
        (Ok(None), path) if input.found_in_folder => tally.passed_over.push((path, UNKNOWN_TABLES)),
        (Ok(None), path) => tally.failures.push(Error::Unreadable { path, reason: UNKNOWN_TABLES.into() }),
        (Err(error), _) => tally.failures.push(error),
    }
    Vec::new()
}

/// Reads transcripts, each into the store of its scope. Returns those that no adapter knows.
pub(super) fn import_files(
    store: &Store,
    inputs: Vec<Input>,
    pass: &Pass,
    total: &mut Imported,
) -> Result<Vec<Utf8PathBuf>, Error> {
    let (total, unknown) = (Mutex::new(total), Mutex::new(Vec::new()));
    let read = |input: &Input| {
        let mut tally = Imported::default();
        let scope = store_for(store, &input.path)?;
        if !import_file(&scope, &input.path, pass, &mut tally)? {
            locked(&unknown).push(input.path.clone());
        }
        locked(&total).add(tally);
        Ok(())
    };
    // A subagent may have run anywhere, so it must not be the one to say where its session began.
    let (subagents, sessions): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|input| is_companion(&input.path));
    for inputs in [sessions, subagents] {
        let (restricted, others) = restricted_first(store, &inputs, pass)?;
        restricted.into_iter().try_for_each(read)?;
        parallel::for_each(&others, |input| read(input))?;
    }
    Ok(std::mem::take(&mut *locked(&unknown)))
}

/// Sets apart the inputs whose forks must wait for them, oldest first.
fn restricted_first<'a>(
    store: &Store,
    inputs: &'a [Input],
    pass: &Pass,
) -> Result<(Vec<&'a Input>, Vec<&'a Input>), Error> {
    let all = Mutex::new(Vec::new());
    parallel::for_each(&Vec::from_iter(inputs), |input| {
        let since = restricted_since(&store_for(store, &input.path)?, &input.path, pass);
        locked(&all).push((since, *input));
        Ok(())
    })?;
    let mut all = std::mem::take(&mut *locked(&all));
    all.sort();
    let (others, restricted) = all.split_at(all.partition_point(|(since, _)| since.is_none()));
    let [restricted, others] = [restricted, others].map(|part| part.iter().map(|(_, input)| *input).collect());
    Ok((restricted, others))
}

/// The store that keeps a transcript's cursor: that of its session.
fn store_for(store: &Store, path: &Utf8Path) -> Result<Store, Error> {
    let has_scopes = store.capture().scopes()?.len() > 1;
    Ok(store.over(match has_scopes.then(|| first_draft(store, path)).flatten() {
        Some(draft) => {
            let route = store.capture().route(&draft.source, &draft.source_session_id, draft.cwd.as_deref())?;
            store.capture().in_scope(route.scope())?
        }
        None => store.capture().clone(),
    }))
}

/// Returns false if the format is unknown. A failure of the file goes to `tally`; one of the store is an error.
pub(super) fn import_file(store: &Store, path: &Utf8Path, pass: &Pass, tally: &mut Imported) -> Result<bool, Error> {
    match read_transcript(store, path, pass, tally) {
        Ok(known) => {
            let what = if known { "read to its end" } else { "no adapter knows it" };
            log::debug!("transcript {}: {what}", store.capture().redactor().text(path.as_str()));
            tally.files += usize::from(known && database_of(path).is_none());
            Ok(known)
        }
        Err(error) if error.is_about(path) => {
            tally.failures.push(error);
            Ok(true)
        }
        Err(error) => Err(error),
    }
}

/// Whether a transcript is in the folder that another keeps beside it.
fn is_companion(path: &Utf8Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder.with_extension("jsonl").is_file() || folder.ends_with("subagents"))
}

/// What a history's path has in common with that of its metadata, or of its write-ahead log.
fn stem(path: &Utf8Path) -> (Option<&Utf8Path>, Option<&str>) {
    (path.parent(), path.file_prefix())
}

impl Error {
    /// Whether it is a failure of this file, or of the database that holds it, and not of the store.
    pub(super) fn is_about(&self, file: &Utf8Path) -> bool {
        let is_file = |path: &Utf8Path| path == file || Some(path) == database_of(file);
        matches!(self, Self::Unreadable { path, .. } | Self::Store(inbox::Error::Io { path, .. }) if is_file(path))
    }
}
