//! Envelopes that are set aside, redacted: `inbox/rejected/` for a person, and `inbox/later/` for a later version.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Capture;
use envelope::{Key, Timestamp};
use inbox::files::{self, Durability};
use inbox::{LogId, Rule};
use redact::{Level, Redactor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batch::{Batch, Channel};
use super::split::JsonText;
use crate::ingest::transcripts::Skipped;
use crate::store::{Error, Store, WriteLock};

pub(super) const MOST_REJECTED: usize = 200;
const REJECTED_BYTES: usize = 64 << 10;
const MOST_LATER: usize = 10_000;
const LATER_BYTES: usize = 1 << 20;
/// A tool's input and output are left out, since the deny rules cannot judge a call that did not parse.
const CONTENTS: [&str; 2] = ["input", "output"];

/// An envelope that cannot go to the log, as it came.
pub(super) struct Refused {
    pub at: Skipped,
    pub text: Option<String>,
    /// Its version, if that is the reason.
    pub newer: Option<u32>,
    /// The time that it would have been given.
    pub ts: Timestamp,
}

/// One file in either folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Quarantined {
    ts: Timestamp,
    input: String,
    line: u64,
    reason: String,
    /// Its session's log, by which `forget` finds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log: Option<String>,
    /// A string if it was not JSON or was clipped, and absent where no text may be stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    envelope: Option<Value>,
}

impl Quarantined {
    fn redact(&mut self, redactor: &Redactor) {
        for text in [&mut self.input, &mut self.reason] {
            *text = redactor.text(text).into_owned();
        }
        let Some(envelope) = &mut self.envelope else { return };
        // Its name makes a key look like a credential, and events whose keys became one marker would count as one.
        let key = envelope.get("idempotency_key").and_then(Value::as_str).filter(|key| redactor.text(key) == *key);
        let key = key.map(Value::from);
        redactor.json(envelope);
        if let Some(key) = key {
            envelope["idempotency_key"] = key;
        }
    }

    /// Named after its contents, so that refusing the same thing again adds nothing.
    fn save(&self, folder: &Utf8Path, prefix: &str) -> Result<Utf8PathBuf, Error> {
        let bytes = serde_json::to_vec_pretty(self)?;
        let path = folder.join(format!("{prefix}{:.24}.json", Key::of([&bytes])));
        files::replace(&path, &bytes, Durability::Synced)?;
        Ok(path)
    }

    fn load(path: &Utf8Path) -> Result<Option<Self>, Error> {
        Ok(files::read(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }
}

pub(super) fn keep_rejected(store: &Store, refused: &Refused, folder: Option<&Utf8Path>) -> Result<(), Error> {
    let (scope, mut entry) = quarantine(store, refused, folder)?;
    if let Some(envelope) = &mut entry.envelope {
        let text = envelope.as_str().map_or_else(|| envelope.to_string(), str::to_owned);
        if text.len() > REJECTED_BYTES {
            *envelope = text[..text.floor_char_boundary(REJECTED_BYTES)].into();
        }
    }
    let folder = scope.inbox().paths().rejected();
    entry.save(&folder, "")?;
    let mut all = files::walk(&folder)?;
    all.sort_by_cached_key(|path| std::cmp::Reverse(files::modified(path)));
    Ok(all.iter().skip(MOST_REJECTED).try_for_each(|path| files::remove(path))?)
}

/// Returns false if it is not of a newer version, or cannot be kept whole.
pub(super) fn keep_for_later(store: &Store, refused: &Refused, folder: Option<&Utf8Path>) -> Result<bool, Error> {
    let Some(version) = refused.newer else { return Ok(false) };
    let (scope, entry) = quarantine(store, refused, folder)?;
    let folder = scope.inbox().paths().later();
    let fits = |envelope: &Value| envelope.is_object() && envelope.to_string().len() <= LATER_BYTES;
    if !entry.envelope.as_ref().is_some_and(fits) || files::names(&folder)?.len() >= MOST_LATER {
        return Ok(false);
    }
    entry.save(&folder, &format!("v{version}-")).map(|_| true)
}

/// What may be kept of a refused envelope, and in which store.
fn quarantine(store: &Store, refused: &Refused, folder: Option<&Utf8Path>) -> Result<(Capture, Quarantined), Error> {
    let (capture, text) = (store.capture(), refused.text.as_deref().unwrap_or_default());
    let parsed = serde_json::from_str(text).ok().filter(Value::is_object);
    let field = |name: &str| match &parsed {
        Some(envelope) => envelope[name].as_str().map(str::to_owned),
        None => salvage(text, name),
    };
    let cwd = field("cwd").map(Utf8PathBuf::from).or(folder.map(Utf8Path::to_owned));
    let (scope, policy, log) = match (field("source"), field("source_session_id"), &cwd) {
        (Some(source), Some(session), _) => {
            let mut route = capture.route(&source, &session, cwd.as_deref())?;
            let policy = route.policy.at(cwd.as_deref()).clone();
            (capture.in_scope(route.scope())?, policy, Some(route.id))
        }
        (.., Some(cwd)) => (capture.in_scope_of(cwd)?, capture.policy(Some(cwd)), None),
        _ => (capture.clone(), capture.policy(None), None),
    };
    let controls = log.as_ref().map(|log| scope.controls(log)).transpose()?.unwrap_or_default();
    let is_excluded = policy.level.is_err() || controls.iter().any(|control| control.rule == Rule::Forgotten);
    // What is broken may have lost the very field that would have kept it out.
    let is_placed = field("cwd").is_some() || (parsed.is_some() && log.is_some());
    let is_doubtful = !is_placed && capture.config().depends_on_folder();
    let keeps_text = !is_excluded && !is_doubtful && policy.level != Ok(Level::Pointer);
    let mut entry = Quarantined {
        ts: refused.ts,
        input: refused.at.path.to_string(),
        line: refused.at.line,
        reason: refused.at.reason.clone(),
        log: log.filter(|_| !is_excluded).map(|log| log.to_string()),
        envelope: keeps_text.then(|| without_contents(parsed, text)).flatten(),
    };
    entry.redact(policy.redactor());
    Ok((scope, entry))
}

/// The envelopes that an earlier version kept, and this one can read.
pub(crate) fn readable_later(store: &Store) -> Result<Vec<Utf8PathBuf>, Error> {
    let version = |path: &Utf8Path| path.file_name()?.strip_prefix('v')?.split_once('-')?.0.parse::<u32>().ok();
    let mut paths = files::walk(&store.paths().later())?;
    paths.retain(|path| version(path).is_some_and(|version| version <= envelope::VERSION));
    Ok(paths)
}

/// Takes in what an earlier version kept for this one.
pub(crate) fn retry_later(store: &Store) -> Result<(), Error> {
    let mut batch = Batch::new(store, Channel::Import);
    for path in readable_later(store)? {
        let Some(Quarantined { ts, input, line, envelope: Some(mut envelope @ Value::Object(_)), .. }) =
            Quarantined::load(&path)?
        else {
            continue;
        };
        // Two events that were alike but for their arrival stay two.
        if envelope["ts"].is_null() {
            envelope["ts"] = ts.to_string().into();
        }
        batch.begin(input.as_str().into(), ts);
        batch.add(JsonText { line, text: Some(envelope.to_string()) })?;
        batch.commit()?;
        files::remove(&path)?;
    }
    Ok(())
}

/// Applies `redactor` to both folders. Returns how many envelopes held something.
pub(crate) fn scrub_quarantine(lock: &WriteLock, redactor: &Redactor, dry_run: bool) -> Result<usize, Error> {
    let mut changed = 0;
    for (path, entry) in quarantined(lock)? {
        let mut clean = entry.clone();
        clean.iter_mut().for_each(|entry| entry.redact(redactor));
        changed += usize::from(clean != entry);
        // A file that cannot be read cannot be shown to be clean.
        if dry_run || (clean.is_some() && clean == entry) {
            continue;
        }
        if let (Some(clean), Some(folder), Some(name)) = (clean, path.parent(), path.file_name()) {
            clean.save(folder, &name[..name.find('-').map_or(0, |at| at + 1)])?;
        }
        files::remove(&path)?;
    }
    Ok(changed)
}

/// The sessions of which something is set aside.
pub(crate) fn quarantined_sessions(store: &Store) -> Result<BTreeSet<LogId>, Error> {
    Ok(quarantined(store)?.into_iter().filter_map(|(_, entry)| LogId::parse(&entry?.log?)).collect())
}

/// Removes what belongs to one of `logs`, and what belongs to no known session but `names` one.
pub(crate) fn forget_quarantined(
    lock: &WriteLock,
    logs: &BTreeSet<String>,
    names: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    let is_theirs = |entry: Quarantined| match entry.log {
        Some(log) => logs.contains(&log),
        None => entry.envelope.is_some_and(|envelope| names(&envelope.to_string())),
    };
    for (path, entry) in quarantined(lock)? {
        if entry.is_none_or(is_theirs) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

fn quarantined(store: &Store) -> Result<Vec<(Utf8PathBuf, Option<Quarantined>)>, Error> {
    let mut all = Vec::new();
    for folder in [store.paths().rejected(), store.paths().later()] {
        for path in files::walk(&folder)? {
            let entry = Quarantined::load(&path)?;
            all.push((path, entry));
        }
    }
    Ok(all)
}

/// The first string that follows `"name":` in text that is not JSON.
fn salvage(text: &str, name: &str) -> Option<String> {
    let value = text.split_once(&format!("\"{name}\""))?.1.trim_start().strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}

/// `None` for what is not even the start of an object: one line of a private key gives no rule a hold.
fn without_contents(parsed: Option<Value>, text: &str) -> Option<Value> {
    let Some(mut envelope) = parsed else {
        let end = CONTENTS.iter().filter_map(|name| text.find(&format!("\"{name}\""))).min();
        return text.starts_with('{').then(|| text[..end.unwrap_or(text.len())].trim_end().into());
    };
    if let Some(payload) = envelope.get_mut("payload").and_then(Value::as_object_mut) {
        payload.retain(|name, _| !CONTENTS.contains(&name.as_str()));
    }
    Some(envelope)
}
