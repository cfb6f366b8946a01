//! Tells a forgotten session's own records from those that it copied, and finds its forks' copies of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::ControlFlow;

use envelope::{Envelope, Event, Key, Origin};
use inbox::{CopiedTurns, ForgottenTurn, LogId};

use crate::store::{Error, Store, parallel, project_family};

#[derive(Default)]
pub(super) struct Records {
    /// The keys that go: the forgotten sessions' own, and their forks' copies.
    pub keys: BTreeSet<Key>,
    /// The forks that stay, without those copies.
    pub forks: BTreeSet<LogId>,
}

/// Adds what goes from one family when the `forgotten` do.
pub(super) fn find_records(
    store: &Store,
    family: &BTreeSet<LogId>,
    forgotten: &BTreeSet<LogId>,
    found: &mut Records,
) -> Result<(), Error> {
    let mut parents = BTreeMap::new();
    for (log, _, session) in if family.len() > 1 { project_family(store, family)? } else { Vec::new() } {
        // The parent of an imported session is another harness's.
        let parent = |id: String| family.iter().find(|other| **other != log && other.is_session(&id)).cloned();
        parents.extend(session.and_then(|fork| parent(fork.forked_from?)).map(|parent| (log.clone(), parent)));
    }
    let descends = |log: &LogId| {
        let ancestors = std::iter::successors(parents.get(log), |parent| parents.get(*parent));
        ancestors.take(family.len()).any(|ancestor| forgotten.contains(ancestor))
    };
    let (forks, elders): (Vec<_>, Vec<_>) = family.difference(forgotten).partition(|log| descends(log));

    let mut history = History::default();
    for log in elders {
        store.inbox().read(log, |event| history.inherited.extend(names(&event)))?;
    }
    for log in family.intersection(forgotten) {
        store.inbox().read(log, |event| {
            history.own.extend(names(&event));
            found.keys.extend(Some(event.key()).filter(|key| !history.inherited.contains(key)));
        })?;
    }
    for log in forks {
        let mut events = Vec::new();
        store.inbox().read(log, |event| events.push(event))?;
        let goes = |event: &&Envelope| match event.event() {
            Event::ToolCalled(_) | Event::ToolFinished(_) => history.is_forgotten(event),
            // It retells what was copied.
            Event::CompactionFinished(_) => true,
            _ => false,
        };
        found.keys.extend(events.iter().filter(goes).map(Envelope::key));

        for file in as_in_transcripts(events).chunk_by(|a, b| stream(a) == stream(b)) {
            found.keys.extend(history.copies_in(file));
        }
        found.forks.insert(log.clone());
    }
    Ok(())
}

/// Adds the copies of `turns` in any session that is not itself forgotten.
pub(super) fn find_copied_turns(
    store: &Store,
    turns: &[ForgottenTurn],
    is_forgotten: impl Fn(&LogId) -> bool,
    found: &mut Records,
) -> Result<(), Error> {
    let sources = HashSet::<_>::from_iter(turns.iter().map(|turn| turn.log().source()));
    let mut logs = Vec::from_iter(store.inbox().sessions()?);
    logs.retain(|log| sources.contains(log.source()) && !is_forgotten(log));
    for log in parallel::filter(&logs, |log| has_copy(store, log, turns))? {
        let (mut events, mut copied, mut keys) = (Vec::new(), CopiedTurns::in_stored(turns.to_vec()), Vec::new());
        store.inbox().read(log, |event| events.push(event))?;
        let is_summary = |event: &&Envelope| matches!(event.event(), Event::CompactionFinished(_));
        let summaries = Vec::from_iter(events.iter().filter(is_summary).map(Envelope::key));
        for event in as_in_transcripts(events) {
            keys.extend(copied.covers(event.as_ref(), store.inbox())?.then(|| event.key()));
        }
        found.keys.extend(keys.into_iter().chain(summaries));
        found.forks.insert(log.clone());
    }
    Ok(())
}

/// A copy begins with a prompt, and only a session's start bears on that, so the other lines are not parsed.
fn has_copy(store: &Store, log: &LogId, turns: &[ForgottenTurn]) -> Result<bool, Error> {
    let mut events = Vec::new();
    store.inbox().scan(log, u64::MAX, |line| {
        let is_needed = |line: &&str| line.contains(r#""prompt_submitted""#) || line.contains(r#""session_started""#);
        events.extend(
            str::from_utf8(line).ok().filter(is_needed).and_then(|line| serde_json::from_str::<Envelope>(line).ok()),
        );
        ControlFlow::Continue(())
    })?;
    let mut copied = CopiedTurns::in_stored(turns.to_vec());
    for event in as_in_transcripts(events) {
        if copied.covers(event.as_ref(), store.inbox())? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The events that were read from transcripts, file by file. What a second read added is at the end of the log.
fn as_in_transcripts(mut events: Vec<Envelope>) -> Vec<Envelope> {
    events.retain(|event| event.origin() == Origin::Transcript);
    events.sort_by_cached_key(|event| (stream(event), event.provenance_ref().and_then(|it| it.position)));
    events
}

fn stream(event: &Envelope) -> Option<String> {
    event.provenance_ref().and_then(|it| it.stream.clone())
}

/// The keys and contents of the events of the forgotten sessions, and of those that they were forked from.
#[derive(Default)]
struct History {
    own: HashSet<Key>,
    inherited: HashSet<Key>,
}

impl History {
    fn is_inherited(&self, event: &Envelope) -> bool {
        names(event).any(|name| self.inherited.contains(&name))
    }

    fn is_forgotten(&self, event: &Envelope) -> bool {
        names(event).any(|name| self.own.contains(&name)) && !self.is_inherited(event)
    }

    /// Some harnesses give copied history new keys, and a later version may have found more in the fork's copy than
    /// was stored of the parent. So the copy is known by its place: it ends at the first turn that the parent never had.
    fn copies_in<'a>(&'a self, file: &'a [Envelope]) -> impl Iterator<Item = Key> + 'a {
        let surely = file.iter().rposition(|event| self.own.contains(&event.key())).unwrap_or(0);
        let is_own_turn = |event: &Envelope| {
            begins_turn(event) && !names(event).any(|name| self.own.contains(&name) || self.inherited.contains(&name))
        };
        let end = file[surely..].iter().position(is_own_turn).map_or(file.len(), |at| surely + at);
        let copied = file[..end].iter().skip_while(|event| !self.is_forgotten(event));
        let goes = |event: &&Envelope| match event.event() {
            // Every version stored these, so one that the parent lacks is the fork's own.
            Event::SessionStarted(_)
            | Event::SessionTitled(_)
            | Event::ResponseCompleted(_)
            | Event::ToolCalled(_)
            | Event::ToolFinished(_)
            | Event::SubagentStarted(_)
            | Event::SubagentFinished(_)
            | Event::TurnEnded(_) => self.is_forgotten(event),
            _ => !self.is_inherited(event),
        };
        copied.filter(goes).map(Envelope::key)
    }
}

fn names(event: &Envelope) -> impl Iterator<Item = Key> {
    [event.key()].into_iter().chain(content(event))
}

fn begins_turn(event: &Envelope) -> bool {
    matches!(event.event(), Event::PromptSubmitted(prompt) if prompt.dialog.is_none())
}

/// What an event and a copy of it have in common, whatever their keys.
fn content(event: &Envelope) -> Option<Key> {
    match event.event() {
        Event::PromptSubmitted(prompt) if !prompt.text.is_empty() => Some(Key::of(["prompt", &prompt.text])),
        Event::ResponseCompleted(response) => Some(Key::of(["response", &response.text])),
        Event::ToolCalled(_) | Event::ToolFinished(_) => Some(Key::of(["call", event.subject()?])),
        _ => None,
    }
}
