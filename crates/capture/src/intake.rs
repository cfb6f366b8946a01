//! The one path that every way in shares: from drafts to the log.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use camino::Utf8PathBuf;
use envelope::{Draft, Event, Git, Key, Origin, Timestamp};
use inbox::{Control, Inbox, LogId, Rule};
use redact::{Level, Redacted};

use crate::ceiling::Ceilings;
use crate::hook_texts::{HookTexts, lost_known_values};
use crate::{Capture, Error, Gate, git};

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
    repositories: HashMap<Utf8PathBuf, Option<Git>>,
    /// The keys in the log of the session that was last read from a whole file.
    logged: Option<(LogId, HashSet<Key>)>,
}

/// What decides how one session's events are stored.
struct Session {
    id: LogId,
    controls: Vec<Control>,
    ceilings: Ceilings,
}

impl Session {
    fn has(&self, rule: &Rule) -> bool {
        self.controls.iter().any(|control| control.rule == *rule)
    }
}

impl<'a> Intake<'a> {
    /// An intake into the store of `capture`.
    pub fn new(capture: &'a Capture) -> Self {
        Self { capture, repositories: HashMap::new(), logged: None }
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

    fn ingest_session(&mut self, door: Door, drafts: Vec<(usize, Draft)>, receipt: &mut Receipt) -> Result<(), Error> {
        let (capture, now) = (self.capture, self.capture.now());
        let (inbox, Some((_, first))) = (capture.inbox(), drafts.first()) else { return Ok(()) };
        if door == Door::Live && capture.gate() == Gate::NoConfig {
            receipt.withheld += drafts.len();
            return Ok(());
        }
        let id =
            LogId::new(&capture.redactor().text(&first.source), &capture.redactor().text(&first.source_session_id));
        let controls = inbox.controls(&id)?;
        let session = Session { ceilings: Ceilings::of(&controls), id, controls };
        if session.has(&Rule::Forgotten) {
            receipt.withheld += drafts.len();
            return Ok(());
        }
        let limits = (door != Door::Live).then(|| inbox.record_limits()).transpose()?.filter(|all| !all.is_empty());
        let level = Some(capture.config().level).filter(|_| door != Door::Live || capture.gate() == Gate::Open);
        if first.origin() == Origin::Hook && door == Door::Live && session.ceilings.changes_with(level) {
            inbox.add_control(&session.id, &Control::new(now, Rule::Ceiling(level)))?;
        }
        let hook_texts = match door != Door::Live && session.has(&Rule::KnownValuesRemoved) {
            true => HookTexts::load(inbox, &session.id)?,
            false => HookTexts::default(),
        };

        let mut accepted = Vec::with_capacity(drafts.len());
        for (index, mut draft) in drafts {
            let ceiling = if door == Door::Live { level } else { session.ceilings.at(draft.ts.unwrap_or(now)) };
            let limit = limits.and_then(|limits| Some(limits.ceiling(&draft.key()?, &session.id)));
            let Some(level) = level.min(ceiling).min(limit.unwrap_or(level)) else {
                receipt.withheld += 1;
                continue;
            };
            if door == Door::WholeFile && self.is_logged(&session.id, &draft)? {
                continue;
            }
            hook_texts.apply(&mut draft);
            match self.redact(door, draft, level, now)? {
                Ok(redacted) => accepted.push(redacted),
                Err(error) => receipt.refused.push(Refusal { index, error }),
            }
        }
        if !session.has(&Rule::KnownValuesRemoved) && accepted.iter().map(Redacted::envelope).any(lost_known_values) {
            inbox.add_control(&session.id, &Control::new(now, Rule::KnownValuesRemoved))?;
        }
        inbox.append(&accepted)?;
        receipt.stored += accepted.len();
        Ok(())
    }

    fn redact(
        &mut self,
        door: Door,
        mut draft: Draft,
        level: Level,
        now: Timestamp,
    ) -> Result<Result<Redacted, envelope::Error>, Error> {
        draft.machine = Some(self.capture.inbox().machine()?.to_owned());
        self.add_repository(door, &mut draft);
        if let (Level::Pointer, Event::PromptSubmitted(prompt)) = (level, &mut draft.event) {
            prompt.correction_keyword = projector::correction_keyword(&prompt.text).map(str::to_owned);
        }
        Ok(self.capture.redactor().redact(draft, level, now))
    }

    /// What the event says of its repository wins over what the disk says now.
    fn add_repository(&mut self, door: Door, draft: &mut Draft) {
        if let Some(remote) = draft.git.as_mut().and_then(|git| git.remote.as_mut()) {
            *remote = git::normalise_remote(remote);
        }
        let Some(cwd) = &draft.cwd else { return };
        if !self.repositories.contains_key(cwd) {
            self.repositories.insert(cwd.clone(), git::discover(cwd));
        }
        let Some(Some(found)) = self.repositories.get(cwd) else { return };
        let git = draft.git.get_or_insert_default();
        git.remote = git.remote.take().or_else(|| found.remote.clone());
        if git.root.is_none() {
            (git.root, git.common_dir) = (found.root.clone(), found.common_dir.clone());
        }
        if door == Door::Live && git.branch.is_none() && git.commit.is_none() {
            (git.branch, git.commit) = (found.branch.clone(), found.commit.clone());
        }
    }

    /// A moved or re-read file must not double the log, nor bring back text that a scrub removed.
    fn is_logged(&mut self, id: &LogId, draft: &Draft) -> Result<bool, Error> {
        let rewritable = draft.provenance_ref.as_ref().is_some_and(|provenance| provenance.revision.is_some());
        let keys = match &mut self.logged {
            Some((logged, keys)) if logged == id => keys,
            other => &mut other.insert((id.clone(), logged_keys(self.capture.inbox(), id)?)).1,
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
    Ok(keys)
}
