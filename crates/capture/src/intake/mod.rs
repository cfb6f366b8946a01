//! Redacts drafts and appends them to the log. Hooks, producers and imports all come through here.

mod from_file;
mod hook_texts;
mod inherited;
mod live;
mod own;
mod revision;
mod stored;
mod unknown_values;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use envelope::{Author, Draft, Event, Timestamp};
use inbox::LogId;
use redact::{Level, Redacted, Redactor};

use self::from_file::ReadState;
pub use self::watch::Watch;
use crate::Error;
use crate::policy::{Controls, Gate, Route, Store, UserPolicy};
use crate::project::Repositories;

pub(crate) type Clock = dyn Fn() -> Timestamp + Send + Sync;

/// What became of the events that were handed in.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Receipt {
    /// How many are now on disk.
    pub stored: usize,
    /// How many the user's settings kept out.
    pub withheld: usize,
    /// Those that were not valid. The others were stored all the same.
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

/// Where a batch comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IngestMode {
    /// From a hook or a producer, as it happens. It needs the gate.
    Live,
    /// From a file, on from its cursor.
    File,
    /// From a file read from its start, so that the log may hold some of it already.
    WholeFile,
}

/// Stores batches of drafts, and caches what it looks up between them.
pub struct Intake<'a> {
    user: &'a Arc<UserPolicy>,
    /// Where a session with no folder goes.
    store: &'a Store,
    clock: &'a Clock,
    repositories: Repositories,
    /// Of the session that was last read from a file.
    read_state: Option<(LogId, ReadState)>,
    no_new_text_until: Option<Timestamp>,
    has_reread: bool,
    /// The route of the latest session.
    route: Option<Route>,
}

impl<'a> Intake<'a> {
    pub(crate) fn new(user: &'a Arc<UserPolicy>, store: &'a Store, clock: &'a Clock) -> Self {
        let (repositories, read_state) = Default::default();
        Self { user, store, clock, repositories, read_state, no_new_text_until: None, has_reread: false, route: None }
    }

    /// Takes no more text from records up to this time in a transcript that was read before.
    #[must_use]
    pub fn without_new_text_until(self, time: Option<Timestamp>) -> Self {
        Self { no_new_text_until: time, ..self }
    }

    /// The user's redaction rules, as it applies them.
    pub fn redactor(&self) -> &Redactor {
        &self.user.redactor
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
        let id = self.user.log_id(source, session);
        let known = self.route.take().filter(|route| route.is_final_for(&id));
        known.map_or_else(|| Route::find(self.user, self.store, id, folder, (self.clock)()), Ok)
    }

    /// Redacts and durably stores what the user's settings and control records let in.
    pub fn ingest(&mut self, mode: IngestMode, drafts: impl IntoIterator<Item = Draft>) -> Result<Receipt, Error> {
        let mut sessions = Vec::<Vec<(usize, Draft)>>::new();
        let (drafts, mut slots, mut slot) = (drafts.into_iter(), HashMap::new(), 0);
        // Most batches are of one session.
        let mut room = drafts.size_hint().0;
        for (index, draft) in drafts.enumerate() {
            let is_same = |(_, last): &(usize, Draft)| {
                last.source == draft.source && last.source_session_id == draft.source_session_id
            };
            if !sessions.get(slot).and_then(|session| session.last()).is_some_and(is_same) {
                slot = *slots.entry((draft.source.clone(), draft.source_session_id.clone())).or_insert(sessions.len());
                sessions.resize_with(slots.len(), || Vec::with_capacity(std::mem::take(&mut room)));
            }
            sessions[slot].push((index, draft));
        }
        let mut receipt = Receipt::default();
        for drafts in sessions {
            self.ingest_session(mode, drafts, &mut receipt)?;
        }
        receipt.refused.sort_by_key(|refusal| refusal.index);
        Ok(receipt)
    }

    fn ingest_session(
        &mut self,
        mode: IngestMode,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<(), Error> {
        let Some((_, first)) = drafts.first() else { return Ok(()) };
        if mode == IngestMode::Live && self.user.gate == Gate::NoConfig {
            log::debug!("withheld, because {}", Gate::NoConfig);
            receipt.withheld += drafts.len();
            return Ok(());
        }
        let folder = drafts.iter().find_map(|(_, draft)| draft.cwd.as_deref());
        let mut route = self.take_route(&first.source, &first.source_session_id, folder)?;
        let (store, offered) = (route.store.clone(), drafts.len());
        let controls = Controls::load(&store, route.id.clone())?;
        let accepted = match mode {
            IngestMode::Live => self.admit_live(&mut route, &controls, drafts, receipt)?,
            IngestMode::File | IngestMode::WholeFile => {
                self.admit_from_file(mode, &mut route, &controls, drafts, receipt)?
            }
        };
        store.inbox.append(&accepted)?;
        log::debug!("{}: stored {} of {offered} events in the scope `{}`", route.id, accepted.len(), store.name());
        self.route = Some(route);
        receipt.stored += accepted.len();
        Ok(())
    }

    fn redact(
        &mut self,
        mode: IngestMode,
        route: &mut Route,
        mut draft: Draft,
        level: Level,
        more_values: &[String],
        now: Timestamp,
    ) -> Result<Result<Redacted, envelope::Error>, Error> {
        draft.machine = Some(route.store.inbox.machine()?.to_owned());
        self.repositories.locate(&mut draft, mode == IngestMode::Live);
        if let (Level::Pointer, Event::PromptSubmitted(prompt)) = (level, &mut draft.event)
            && prompt.author == Author::User
            && !prompt.text.is_empty()
        {
            prompt.correction_keyword = projector::correction_keyword(&prompt.text);
        }
        let policy = route.policy.at(draft.cwd.as_deref());
        policy.set_visibility(&mut draft);
        Ok(match more_values {
            [] => policy.redactor().redact(draft, level, now),
            values => policy.redactor().clone().with_values(values.to_vec()).redact(draft, level, now),
        })
    }
}
