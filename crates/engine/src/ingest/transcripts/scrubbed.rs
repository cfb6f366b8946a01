//! Works out again, in memory, the values that `scrub --value` removed.
//!
//! No value is stored, yet a transcript that is read again may hold it in text that the first read passed over. The
//! text around each marker shows what stood there in the transcript's record.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Draft, Envelope, Key, Origin, TextVisitor, Timestamp};
use inbox::lines::Lines;
use inbox::{LogId, Removal, Rule};
use redact::{KNOWN_VALUE_MARKER, Redactor};
use serde_json::Value;

use super::cursor::Cursor;
use super::restricted::first_draft;
use super::side_files::Beside;
use super::{align, history_source, open_transcript, sniff};
use crate::store::{Error, Store};

/// A session from which a value was scrubbed.
pub(super) struct Scrub {
    log: LogId,
    store: Store,
    keys: HashSet<Key>,
    /// When that last happened.
    pub ts: Timestamp,
    /// The most values that it can have lost, since each scrub takes one.
    most_values: usize,
}

#[derive(Default)]
pub(super) struct Recovered {
    pub values: BTreeSet<String>,
    /// The sessions whose values were not all found, each with its first folder and the time of its scrub.
    missed: Vec<(LogId, Option<Utf8PathBuf>, Timestamp)>,
}

impl Recovered {
    /// The time up to which a session's records may hold a value that was not found: one that was scrubbed from it,
    /// or from another session of its folder.
    pub(super) fn unsafe_until(&self, log: &LogId, folder: Option<&Utf8Path>) -> Option<Timestamp> {
        let is_near = |(other, at, _): &&(LogId, Option<Utf8PathBuf>, _)| {
            other == log || folder.is_some() && at.as_deref() == folder
        };
        self.missed.iter().filter(is_near).map(|(.., ts)| *ts).max()
    }
}

/// A scrubbed event, and the texts of the records that it may have come from.
struct Sought {
    event: Envelope,
    originals: BTreeSet<String>,
}

impl Sought {
    fn values(&self) -> Vec<String> {
        marked(&self.event).iter().flat_map(|text| align::values(text, &self.originals)).collect()
    }
}

pub(super) fn value_scrubs(store: &Store) -> Result<Vec<Scrub>, Error> {
    let mut scrubs = Vec::new();
    for store in store.scopes()?.into_iter().filter(|store| store.inbox().root().exists()) {
        let mut sessions = BTreeMap::<_, HashSet<_>>::new();
        for removal in store.inbox().removals(0)?.0 {
            if let Removal::Scrubbed { log, keys } = removal {
                // Only a scrub of a value keeps its records out.
                let limits = store.inbox().record_limits(keys.iter().copied())?;
                sessions.entry(log).or_default().extend(keys.into_iter().filter(|key| limits.keeps_out(key)));
            }
        }
        for (log, keys) in sessions.into_iter().filter(|(_, keys)| !keys.is_empty()) {
            let mut controls = store.inbox().controls(&log)?;
            controls.retain(|control| control.rule == Rule::KnownValuesRemoved);
            let Some(ts) = controls.iter().map(|control| control.ts).max() else { continue };
            let store = store.clone();
            scrubs.push(Scrub { log, store, keys, ts, most_values: controls.len() });
        }
    }
    Ok(scrubs)
}

pub(super) fn recover(
    store: &Store,
    scrubs: &[Scrub],
    transcripts: &BTreeSet<Utf8PathBuf>,
) -> Result<Recovered, Error> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (path, log) in transcripts.iter().filter_map(|path| Some((path, session_in(store, path)?))) {
        files.entry(log).or_default().push(path);
    }
    let (mut recovered, mut sessions) = (Recovered::default(), Vec::new());
    for scrub in scrubs {
        let mut sought = Vec::new();
        scrub.store.inbox().read(&scrub.log, |event| {
            sought.extend(scrub.keys.contains(&event.key()).then(|| Sought { event, originals: BTreeSet::new() }));
        })?;
        for path in files.get(&scrub.log).into_iter().flatten() {
            find_originals(store, path, store.rules()?, &mut sought);
        }
        recovered.values.extend(sought.iter().flat_map(Sought::values));
        sessions.push((scrub, sought));
    }
    let redactor = store.rules()?.clone().with_values(recovered.values.iter().cloned());
    for (scrub, sought) in sessions {
        let is_explained = |Sought { event, originals }: &&Sought| {
            let clean = Vec::from_iter(originals.iter().map(|text| redactor.text(text)));
            let texts = marked(event);
            !texts.is_empty() && texts.iter().all(|text| align::is_explained(text, &clean))
        };
        // A hook may word a thing in another way, and a later reader may pass over a record.
        let (explained, others): (Vec<_>, Vec<_>) = sought.iter().partition(is_explained);
        let found = BTreeSet::from_iter(explained.iter().flat_map(|it| it.values()));
        let is_distinct = |value: &&String| !found.iter().any(|other| other != *value && value.contains(other));
        let has_all = found.iter().filter(is_distinct).count() >= scrub.most_values;
        if explained.is_empty() || !has_all && others.iter().any(|it| it.event.origin() != Origin::Hook) {
            let folder = scrub.store.inbox().opening(&scrub.log)?.and_then(|opening| opening.cwd);
            recovered.missed.push((scrub.log.clone(), folder, scrub.ts));
        }
    }
    Ok(recovered)
}

/// A history's first event may take reading all of it, so its cursor is asked first.
fn session_in(store: &Store, path: &Utf8Path) -> Option<LogId> {
    let cursor = Cursor::load(store.inbox(), path);
    let known = cursor.and_then(|it| Some(LogId::new(history_source(&it.source)?.agent, &it.session?)));
    known.or_else(|| first_draft(store, path).map(|first| LogId::new(&first.source, &first.source_session_id)))
}

/// What cannot be read leaves its events unexplained.
fn find_originals(store: &Store, path: &Utf8Path, rules: &Redactor, sought: &mut [Sought]) -> Option<()> {
    let mut reader = sniff(store, path).ok()??.reader(None, adapters::Detail::Full)?;
    let (mut lines, mut drafts) = (Lines::new(open_transcript(store, path, 0).ok()?), Vec::<Draft>::new());
    let mut compare = |drafts: &mut Vec<Draft>, line: &str| {
        for draft in drafts.drain(..) {
            let key = draft.key();
            let is_copy = |event: &Envelope| match event.origin() {
                Origin::Hook => {
                    event.event().kind() == draft.event.kind() && event.subject() == draft.subject.as_deref()
                }
                _ => Some(event.key()) == key,
            };
            for found in sought.iter_mut().filter(|it| is_copy(&it.event)) {
                let mut texts = Texts::of(draft.clone());
                // The line has what an earlier reader kept and this one leaves out.
                texts.json(&mut serde_json::from_str(line).unwrap_or_default());
                found.originals.extend(texts.0.iter().map(|text| rules.text(text).into_owned()));
            }
        }
    };
    let side = Beside::new(path);
    while let Some(line) = lines.next_line().ok()? {
        let line = adapters::repair_json(line.text.unwrap_or_default());
        if !line.is_empty() && reader.read(&line, &side, &mut drafts).is_ok() {
            compare(&mut drafts, &line);
        }
    }
    reader.finish_beside(&side, "", &mut drafts).ok().map(|()| compare(&mut drafts, ""))
}

fn marked(event: &Envelope) -> Vec<String> {
    let mut texts = Texts::of(event.as_ref().clone()).0;
    texts.retain(|text| text.contains(KNOWN_VALUE_MARKER));
    texts
}

struct Texts(Vec<String>);

impl Texts {
    fn of(mut draft: Draft) -> Self {
        let mut texts = Self(Vec::new());
        // These come from the disk, not from the record.
        draft.project_folder = None;
        draft.git = draft.git.and_then(|git| Some(envelope::Git::new().with_branch(git.branch?)));
        draft.visit_text(&mut texts);
        texts
    }
}

impl TextVisitor for Texts {
    fn text(&mut self, text: &mut String) {
        self.0.push(std::mem::take(text));
    }

    fn json(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.json(item)),
            _ => {}
        }
    }
}
