//! The one path that every way in shares: from drafts to the log.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::time::Duration;

use camino::Utf8Path;
use envelope::{Draft, Event, Key, Origin, Timestamp};
use inbox::{Inbox, LogId, Rule};
use redact::{Level, Redacted};

use crate::controls::Controls;
use crate::git::Repositories;
use crate::hook_texts::{HookTexts, lost_known_values};
use crate::route::Route;
use crate::{Capture, Error, Gate, environment};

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
pub enum Door {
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
    capture: &'a Capture,
    repositories: Repositories,
    /// The keys in the log of the session that was last read from a whole file.
    logged: Option<(LogId, HashSet<Key>)>,
    /// The route of the latest session.
    route: Option<Route>,
}

impl<'a> Intake<'a> {
    /// An intake into the stores of `capture`.
    pub fn new(capture: &'a Capture) -> Self {
        Self { capture, repositories: Repositories::default(), logged: None, route: None }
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
    pub fn ingest(&mut self, door: Door, drafts: impl IntoIterator<Item = Draft>) -> Result<Receipt, Error> {
        let mut sessions = Vec::<Vec<(usize, Draft)>>::new();
        let mut slots = HashMap::new();
        for (index, draft) in drafts.into_iter().enumerate() {
            let slot = *slots.entry((draft.source.clone(), draft.source_session_id.clone())).or_insert(sessions.len());
            sessions.resize_with(slots.len(), Vec::new);
            sessions[slot].push((index, draft));
        }
        let mut receipt = Receipt::default();
        for drafts in sessions {
            self.ingest_session(door, drafts, &mut receipt)?;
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

    fn ingest_session(&mut self, door: Door, drafts: Vec<(usize, Draft)>, receipt: &mut Receipt) -> Result<(), Error> {
        let Some((_, first)) = drafts.first() else { return Ok(()) };
        if door == Door::Live && self.capture.gate() == Gate::NoConfig {
            receipt.withheld += drafts.len();
            return Ok(());
        }
        let folder = drafts.iter().find_map(|(_, draft)| draft.cwd.as_deref());
        let mut route = self.take_route(&first.source, &first.source_session_id, folder)?;
        let store = route.capture.clone();
        let controls = Controls::load(&store, route.id.clone())?;
        let accepted = match door {
            Door::Live => self.admit_live(&mut route, &controls, drafts, receipt)?,
            Door::File | Door::WholeFile => self.admit_from_file(door, &mut route, &controls, drafts, receipt)?,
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
            // A nanosecond apart, so that events with no time of their own keep the batch's order.
            let now = now.checked_add(Duration::from_nanos(index as u64)).unwrap_or(now);
            match self.redact(Door::Live, route, draft, level, now)? {
                Ok(redacted) => accepted.push(redacted),
                Err(error) => receipt.refused.push(Refusal { index, error }),
            }
        }
        if origin == Origin::Hook && accepted.iter().map(Redacted::envelope).any(lost_known_values) {
            controls.ensure(Rule::KnownValuesRemoved, now)?;
        }
        Ok(accepted)
    }

    /// Whatever this session may not store in full, a fork's copy may not either, so the keys are recorded.
    fn admit_from_file(
        &mut self,
        door: Door,
        route: &mut Route,
        controls: &Controls<'_>,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<Vec<Redacted>, Error> {
        let store = route.capture.clone();
        let (capture, inbox, id, now) = (self.capture, store.inbox(), &controls.id, self.capture.now());
        // A fork may begin in another scope than its parent.
        let (pauses, stores) = (capture.pauses()?, capture.scopes()?);
        let mut limits = stores.iter().map(|store| store.inbox().record_limits()).collect::<Result<Vec<_>, _>>()?;
        limits.retain(|limits| !limits.is_empty());
        let (forgotten, blind) = (controls.has(&Rule::Forgotten), controls.knew_more_than(capture.secret_variables()));
        let hook_texts = match blind || controls.has(&Rule::KnownValuesRemoved) {
            true => HookTexts::load(inbox, id)?,
            false => HookTexts::default(),
        };
        let (mut accepted, mut withheld, mut textless) = (Vec::with_capacity(drafts.len()), Vec::new(), Vec::new());
        for (index, mut draft) in drafts {
            if door == Door::WholeFile && self.is_logged(inbox, id, &draft)? {
                continue;
            }
            let ts = draft.ts.unwrap_or(now);
            let own = controls
                .ceilings
                .at(ts)
                .min(route.level(draft.cwd.as_deref()))
                .filter(|_| !forgotten && !pauses.cover(ts));
            let inherited = limits
                .iter()
                .filter_map(|limits| Some(limits.ceiling(&draft.key()?, id)))
                .min()
                .unwrap_or(Some(Level::Full));
            let Some(level) = own.min(inherited) else {
                withheld.extend(inherited.and_then(|_| draft.key()));
                receipt.withheld += 1;
                continue;
            };
            let replaced = hook_texts.apply(&mut draft);
            let level = if blind && !replaced && !hook_texts.keep_seen(&mut draft) { Level::Pointer } else { level };
            match self.redact(door, route, draft, level, now)? {
                Ok(redacted) => {
                    let lost_text = level == Level::Pointer || replaced || lost_known_values(redacted.envelope());
                    if lost_text && inherited > Some(Level::Pointer) {
                        textless.push(redacted.envelope().key());
                    }
                    accepted.push(redacted);
                }
                Err(error) => receipt.refused.push(Refusal { index, error }),
            }
        }
        inbox.limit_copies(id, &withheld, None)?;
        inbox.limit_copies(id, &textless, Some(Level::Pointer))?;
        Ok(accepted)
    }

    fn redact(
        &mut self,
        door: Door,
        route: &mut Route,
        mut draft: Draft,
        level: Level,
        now: Timestamp,
    ) -> Result<Result<Redacted, envelope::Error>, Error> {
        draft.machine = Some(route.capture.inbox().machine()?.to_owned());
        self.repositories.locate(&mut draft, door == Door::Live);
        if let (Level::Pointer, Event::PromptSubmitted(prompt)) = (level, &mut draft.event)
            && !prompt.text.is_empty()
        {
            prompt.correction_keyword = projector::correction_keyword(&prompt.text);
        }
        let terms = route.terms(draft.cwd.as_deref());
        terms.set_visibility(&mut draft);
        Ok(terms.redactor.redact(draft, level, now))
    }

    /// A moved or re-read file must not double the log, nor bring back text that a scrub removed.
    fn is_logged(&mut self, inbox: &Inbox, id: &LogId, draft: &Draft) -> Result<bool, Error> {
        let rewritable = draft.provenance_ref.as_ref().is_some_and(|provenance| provenance.revision.is_some());
        let keys = match &mut self.logged {
            Some((logged, keys)) if logged == id => keys,
            other => &mut other.insert((id.clone(), logged_keys(inbox, id)?)).1,
        };
        Ok(!rewritable && !keys.is_empty() && draft.key().is_some_and(|key| keys.contains(&key)))
    }
}

fn logged_keys(inbox: &Inbox, id: &LogId) -> Result<HashSet<Key>, inbox::Error> {
    #[derive(serde::Deserialize)]
    struct Keyed {
        idempotency_key: Key,
    }

    let mut keys = HashSet::new();
    inbox.scan(id, u64::MAX, |line| {
        keys.extend(serde_json::from_slice(line).ok().map(|line: Keyed| line.idempotency_key));
        ControlFlow::Continue(())
    })?;
    // A cursor is about to move past these events on the strength of their being here.
    if !keys.is_empty() {
        inbox.sync(id)?;
    }
    Ok(keys)
}
