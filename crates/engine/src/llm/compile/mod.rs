//! Has a model turn the days that are not yet compiled into articles, which wait for review like any candidate.

mod articles;
mod known;
#[path = "../../store/compiled.rs"]
mod marks;
mod piece;
mod schedule;

use std::fs::{File, TryLockError};

use capture::ModelSettings;
use inbox::files::{self, At};
use jiff::civil::Date;
use recall::Entry;
use serde::Serialize;

pub(crate) use self::articles::link;
use self::marks::Marks;
use crate::model::{Consent, Setback};
use crate::{Actor, Engine, Error, Model, Progress, Proposal};

const ROUTINE: &str = "hooktrail/compile";
/// Known articles may add this part of a piece to it.
const KNOWN_PART: usize = 3;

/// What to compile. The default is every log that is not yet compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compilation {
    /// Only this project, by name or folder.
    pub project: Option<String>,
    /// Only from this day on: `2026-03-02`, or words such as `last week`.
    pub since: Option<String>,
    /// Only say what would be sent.
    pub dry_run: bool,
}

/// What became of one project's part of a daily log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compiled {
    /// The day.
    pub date: Date,
    /// The project's name.
    pub project: String,
    /// How many events were new.
    pub events: usize,
    /// How many requests they make.
    pub pieces: usize,
    /// Their size.
    pub bytes: usize,
    /// How many sessions were held back, because they are private and the model is not on this machine.
    pub private: usize,
    /// The articles that now wait for review.
    pub articles: Vec<Drafted>,
    /// How many of the model's claims were dropped, because no event bears them out.
    pub dropped: usize,
    /// Why it is not compiled, or only in part. The next run sends what is left.
    pub failure: Option<String>,
}

/// An article that the model wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drafted {
    /// The candidate's id.
    pub candidate: String,
    /// Its title.
    pub title: String,
    /// The accepted article that it would change, relative to the vault.
    pub changes: Option<String>,
}

impl Engine {
    /// Sends `model` what is new in the daily logs, oldest first, and proposes the articles that it writes. Progress is
    /// saved after each piece. A model that cannot be reached ends the run, with the last log's `failure` set.
    ///
    /// # Errors
    ///
    /// If another compile is running, there is no model and it is no dry run, or the store cannot be used.
    pub fn compile(&self, model: Option<&Model>, wanted: &Compilation) -> Result<Vec<Compiled>, Error> {
        let busy = || Error::Refused("another compile is running; try again when it has ended".into());
        let _lock = (!wanted.dry_run).then(|| self.lock_compile()?.ok_or_else(busy)).transpose()?;
        self.compile_locked(model, wanted)
    }

    fn lock_compile(&self) -> Result<Option<File>, Error> {
        self.inbox().machine()?;
        let path = self.inbox().paths().compile_lock();
        let lock = files::touch(&path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Ok(Err(error).at("lock", &path)?),
        }
    }

    fn compile_locked(&self, model: Option<&Model>, wanted: &Compilation) -> Result<Vec<Compiled>, Error> {
        if model.is_none() && !wanted.dry_run {
            let config = self.capture().home().config_file();
            return Err(Error::Refused(format!(
                "no model is set; add a [model] table with `cli` or `url` to {config}"
            )));
        }
        let today = self.zone()?.to_datetime(self.capture().now()).date();
        let since = wanted.since.as_deref().map(|text| crate::search::period(text, today)).transpose()?;
        let backlog = self.backlog(wanted.project.as_deref(), since.map(|period| period.first))?;
        self.report(Progress::Compiling(backlog.len() as u64));

        let mut run =
            Run { engine: self, model, consent: Consent::new(self, model), last_setback: None, is_stopped: false };
        let mut logs = Vec::new();
        for ((date, project), entries) in backlog {
            let log = run.compile(Compiled { date, project, ..Compiled::default() }, &entries, wanted.dry_run)?;
            logs.extend((log.events + log.private > 0).then_some(log));
            self.report(Progress::Advanced(1));
            if run.is_stopped {
                break;
            }
        }
        Ok(logs)
    }
}

struct Run<'a> {
    engine: &'a Engine,
    model: Option<&'a Model>,
    consent: Consent<'a>,
    /// That of the last piece, if it had one.
    last_setback: Option<Setback>,
    is_stopped: bool,
}

impl Run<'_> {
    fn compile(&mut self, mut log: Compiled, entries: &[Entry], dry_run: bool) -> Result<Compiled, Error> {
        let (engine, mut marks) = (self.engine, Marks::load(self.engine, log.date)?);
        let budget = self.model.map_or(ModelSettings::default().piece_bytes, |model| model.piece_bytes);
        let found = engine.pieces(log.date, entries, &marks, &self.consent, budget)?;
        (log.pieces, log.private) = (found.pieces.len(), entries.len() - found.read.len());
        log.events = found.pieces.iter().map(Vec::len).sum();
        log.bytes = found.pieces.iter().map(|piece| piece::bytes(piece)).sum();
        let Some(model) = self.model.filter(|_| !dry_run) else { return Ok(log) };

        for piece in &found.pieces {
            engine.require_stored(piece)?;
            let known = engine.known_articles(&log.project, piece, &mut self.consent, budget / KNOWN_PART)?;
            let previous = self.last_setback.take();
            match articles::write(model, piece, &known) {
                Ok((drafts, dropped)) => {
                    engine.require_stored(piece)?;
                    log.articles.extend(engine.propose_drafts(&log.project, piece, &drafts, &known)?);
                    log.dropped += dropped;
                    marks.add_events(piece.iter().map(|line| line.key))?;
                }
                Err(setback) => {
                    log.failure = Some(engine.cause_of(&setback));
                    self.is_stopped = setback.stops_the_run(previous.as_ref());
                    self.last_setback = Some(setback);
                    if self.is_stopped {
                        break;
                    }
                }
            }
        }
        if log.failure.is_none() {
            marks.add_sessions(found.read)?;
        }
        Ok(log)
    }
}

impl Engine {
    fn propose_drafts(
        &self,
        project: &str,
        piece: &[piece::Line],
        drafts: &[articles::Draft<'_>],
        known: &[known::Known],
    ) -> Result<Vec<Drafted>, Error> {
        let mut proposed = Vec::new();
        for draft in drafts {
            let memory = draft.proposal(project, piece, drafts, known);
            let mut proposal = Proposal::new(memory, Some(project), Actor::Routine(ROUTINE.into()));
            // The model may have drawn on anything that it read.
            proposal.is_private = piece.iter().any(|line| line.is_private) || known.iter().any(|it| it.is_private);
            proposed.extend(self.propose(&proposal)?.map(|candidate| Drafted {
                candidate: candidate.id,
                title: candidate.title.unwrap_or_default(),
                changes: candidate.change.map(|change| change.path),
            }));
        }
        Ok(proposed)
    }

    /// A model takes minutes, and `forget` does not wait for it.
    fn require_stored(&self, piece: &[piece::Line]) -> Result<(), Error> {
        let gone = || Error::Refused("a session was forgotten while it was being compiled; compile again".into());
        let logs: Vec<_> = piece.chunk_by(|one, other| one.log == other.log).map(|lines| &lines[0].log).collect();
        self.read(|index| logs.iter().try_for_each(|log| index.entry(log)?.map(drop).ok_or_else(gone)))
    }
}
