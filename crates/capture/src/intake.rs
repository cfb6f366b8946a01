//! The one path that every way in shares: from drafts to the log.

use std::collections::HashMap;
use std::time::Duration;

use camino::Utf8Path;
use envelope::{Author, Draft, Event, Origin, Timestamp};
use inbox::{LogId, Rule};
use redact::{Level, Redacted};

use crate::controls::Controls;
use crate::from_file::Memory;
use crate::git::Repositories;
use crate::hook_texts::lost_known_values;
use crate::route::Route;
use crate::{Capture, Error, Gate, environment, summaries};

/// What became of the events that were handed in.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Receipt {
    /// How many are now on disk.
    pub stored: usize,
    /// How many the user's settings kept out.
    pub withheld: usize,
    /// Those that were not valid. The others were not held up by them.
    pub refused: Vec<Refusal>,
}

/// An event that was not valid.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// Its place in the batch, from 0.
    pub index: usize,
    /// What is wrong with it.
    pub error: envelope::Error,
}

/// The way by which a batch comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IngestMode {
    /// From a hook or a producer, as it happens. It needs the gate.
    Live,
    /// From a file, on from its cursor.
    File,
    /// From a file read from its start, so that the log may hold some of it already.
    WholeFile,
}

/// Takes in batches of drafts, remembering between them what it has looked up.
#[derive(Debug)]
pub struct Intake<'a> {
    pub(crate) capture: &'a Capture,
    repositories: Repositories,
    /// Of the session that was last read from a file.
    pub(crate) memory: Option<(LogId, Memory)>,
    pub(crate) no_new_text_until: Option<Timestamp>,
    pub(crate) has_reread: bool,
    /// The route of the latest session.
    route: Option<Route>,
}

impl<'a> Intake<'a> {
    /// An intake into the stores of `capture`.
    pub fn new(capture: &'a Capture) -> Self {
        let repositories = Repositories::default();
        Self { capture, repositories, memory: None, no_new_text_until: None, has_reread: false, route: None }
    }

    /// Takes no more text from records up to this time in a transcript that was read before.
    #[must_use]
    pub fn without_new_text_until(self, time: Option<Timestamp>) -> Self {
        Self { no_new_text_until: time, ..self }
    }

    /// The handle whose rules it applies.
    pub fn capture(&self) -> &Capture {
        self.capture
    }

    /// Whether it was given the start of a transcript from which something is stored already.
    pub fn has_reread(&self) -> bool {
        self.has_reread
    }

    /// Where a session that is now in `folder` goes.
    pub fn route(&mut self, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<&Route, Error> {
        let route = self.take_route(source, session, folder)?;
        Ok(self.route.insert(route))
    }

    fn take_route(&mut self, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<Route, Error> {
        let known = self.route.take().filter(|route| route.serves(&self.capture.log_id(source, session)));
        known.map_or_else(|| Route::find(self.capture, source, session, folder), Ok)
    }

    /// Redacts and durably stores what the user's settings and control records let in.
    pub fn ingest(&mut self, mode: IngestMode, drafts: impl IntoIterator<Item = Draft>) -> Result<Receipt, Error> {
        let mut sessions = Vec::<Vec<(usize, Draft)>>::new();
        let mut slots = HashMap::new();
        for (index, draft) in drafts.into_iter().enumerate() {
            let slot = *slots.entry((draft.source.clone(), draft.source_session_id.clone())).or_insert(sessions.len());
            sessions.resize_with(slots.len(), Vec::new);
            sessions[slot].push((index, draft));
        }
        let mut receipt = Receipt::default();
        for drafts in sessions {
            self.ingest_session(mode, drafts, &mut receipt)?;
        }
        receipt.refused.sort_by_key(|refusal| refusal.index);
        Ok(receipt)
    }

    /// Leaves the control records of a hook call that has no event to store.
    pub(crate) fn note_hook(&mut self, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<(), Error> {
        if self.capture.gate() != Gate::NoConfig {
            let mut route = self.take_route(source, session, folder)?;
            let allowed = route.level(folder);
            self.live_level(&Controls::load(&route.capture, route.id.clone())?, allowed, Origin::Hook)?;
        }
        Ok(())
    }

    fn ingest_session(
        &mut self,
        mode: IngestMode,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<(), Error> {
        let Some((_, first)) = drafts.first() else { return Ok(()) };
        if mode == IngestMode::Live && self.capture.gate() == Gate::NoConfig {
            receipt.withheld += drafts.len();
            return Ok(());
        }
        let folder = drafts.iter().find_map(|(_, draft)| draft.cwd.as_deref());
        let mut route = self.take_route(&first.source, &first.source_session_id, folder)?;
        let store = route.capture.clone();
        let controls = Controls::load(&store, route.id.clone())?;
        let accepted = match mode {
            IngestMode::Live => self.admit_live(&mut route, &controls, drafts, receipt)?,
            IngestMode::File | IngestMode::WholeFile => {
                self.admit_from_file(mode, &mut route, &controls, drafts, receipt)?
            }
        };
        store.inbox().append(&accepted)?;
        self.route = Some(route);
        receipt.stored += accepted.len();
        Ok(())
    }

    /// The level of a live call, which it records for those who read the session's files later.
    fn live_level(
        &self,
        controls: &Controls<'_>,
        allowed: Option<Level>,
        origin: Origin,
    ) -> Result<Option<Level>, Error> {
        if controls.has(&Rule::Forgotten) {
            return Ok(None);
        }
        let (capture, now) = (self.capture, self.capture.now());
        let capturing = allowed.is_some() && capture.gate() == Gate::Open && capture.pauses()?.since().is_none();
        let level = allowed.filter(|_| capturing);
        controls.note_level(level, now)?;
        if capturing && origin == Origin::Hook {
            controls.note_variables(environment::shapeless(capture.secret_variables()), now)?;
        }
        Ok(level)
    }

    fn admit_live(
        &mut self,
        route: &mut Route,
        controls: &Controls<'_>,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<Vec<Redacted>, Error> {
        let Some((_, first)) = drafts.first() else { return Ok(Vec::new()) };
        let (origin, now, mut accepted) = (first.origin(), self.capture.now(), Vec::new());
        let Some(level) = self.live_level(controls, route.level(first.cwd.as_deref()), origin)? else {
            receipt.withheld += drafts.len();
            return Ok(accepted);
        };
        for (index, draft) in drafts {
            let Some(level) = route.level(draft.cwd.as_deref()).min(Some(level)) else {
                receipt.withheld += 1;
                continue;
            };
            let is_telling = matches!(draft.event, Event::CompactionFinished(_))
                && summaries::gives_away(self.capture, &controls.id, origin, &accepted);
            let level = if is_telling { Level::Pointer } else { level };
            // A nanosecond apart, so that events with no time of their own keep the batch's order.
            let now = now.checked_add(Duration::from_nanos(index as u64)).unwrap_or(now);
            match self.redact(IngestMode::Live, route, draft, level, now)? {
                Ok(redacted) => accepted.push(redacted),
                Err(error) => receipt.refused.push(Refusal { index, error }),
            }
        }
        if origin == Origin::Hook && accepted.iter().map(Redacted::envelope).any(lost_known_values) {
            controls.ensure(Rule::KnownValuesRemoved, now)?;
        }
        Ok(accepted)
    }

    pub(crate) fn redact(
        &mut self,
        mode: IngestMode,
        route: &mut Route,
        mut draft: Draft,
        level: Level,
        now: Timestamp,
    ) -> Result<Result<Redacted, envelope::Error>, Error> {
        draft.machine = Some(route.capture.inbox().machine()?.to_owned());
        self.repositories.locate(&mut draft, mode == IngestMode::Live);
        if let (Level::Pointer, Event::PromptSubmitted(prompt)) = (level, &mut draft.event)
            && prompt.author == Author::User
            && !prompt.text.is_empty()
        {
            prompt.correction_keyword = projector::correction_keyword(&prompt.text);
        }
        let terms = route.terms(draft.cwd.as_deref());
        terms.set_visibility(&mut draft);
        Ok(terms.redactor.redact(draft, level, now))
    }
}
