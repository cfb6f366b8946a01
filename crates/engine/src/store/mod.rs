//! The handle that the operations hang on.

use std::fmt;
use std::sync::{Arc, OnceLock};

use adapters::Adapter;
use camino::Utf8PathBuf;
use capture::Capture;
use inbox::Inbox;
use jiff::tz::TimeZone;
use redact::Redactor;
use vault::Vault;

use crate::Error;

/// One scope's store, with every operation on it. Share it freely between threads.
pub struct Engine {
    capture: Capture,
    custom_adapters: Vec<Arc<dyn Adapter>>,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    pub(crate) rules: OnceLock<Redactor>,
}

/// How far a long operation has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// This many bytes of transcripts are about to be read.
    Reading(u64),
    /// This many sessions are about to be projected.
    Projecting(u64),
    /// This many daily logs, a project's part counting as one, are about to be compiled.
    Compiling(u64),
    /// This many more of them are done.
    Advanced(u64),
    /// The store cannot be brought up to date, for this reason, so an answer may be stale.
    Behind(String),
}

impl Engine {
    /// An engine over the store of `capture`.
    pub fn new(capture: Capture) -> Self {
        Self { capture, rules: OnceLock::new(), custom_adapters: Vec::new(), on_progress: Arc::new(|_| {}) }
    }

    /// Adds an adapter, whose transcripts imports and flushes then read. It is tried before the built-in ones.
    #[must_use]
    pub fn with_adapter(mut self, adapter: impl Adapter + 'static) -> Self {
        self.custom_adapters.push(Arc::new(adapter));
        self
    }

    /// Has imports and flushes report their progress, from any thread.
    #[must_use]
    pub fn with_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(report);
        self
    }

    /// An engine like this one for each scope that has a store, and for this one's own.
    ///
    /// # Errors
    ///
    /// If a store cannot be read, or a later version wrote it.
    pub fn scopes(&self) -> Result<Vec<Self>, Error> {
        let in_use = |other: &Capture| other.scope() == self.capture.scope() || other.home().store().exists();
        Ok(self.capture.scopes()?.into_iter().filter(in_use).map(|capture| self.over(capture)).collect())
    }

    /// An engine like this one over another store.
    pub(crate) fn over(&self, capture: Capture) -> Self {
        Self {
            capture,
            rules: OnceLock::new(),
            custom_adapters: self.custom_adapters.clone(),
            on_progress: Arc::clone(&self.on_progress),
        }
    }

    /// The way in for events.
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// The folder of the Markdown notes.
    pub fn vault_folder(&self) -> Utf8PathBuf {
        self.capture.vault_folder()
    }

    /// The time zone of every note and listing: the system's when the store first needed one.
    ///
    /// # Errors
    ///
    /// If the store's `timezone` file cannot be written or names no zone.
    pub fn zone(&self) -> Result<TimeZone, Error> {
        zone_named(&self.zone_name()?).ok_or_else(|| Error::Unreadable {
            path: self.inbox().paths().timezone(),
            reason: "not a time zone that this system knows; write a name such as Europe/Berlin or UTC".into(),
        })
    }

    pub(crate) fn zone_name(&self) -> Result<String, Error> {
        Ok(self.inbox().fixed_setting(self.inbox().paths().timezone(), || {
            let system = TimeZone::system();
            // A zone with no name is kept as its offset, which POSIX writes with the opposite sign.
            let west = -system.to_offset(self.capture.now()).seconds() / 60;
            let sign = if west < 0 { "-" } else { "" };
            let offset = || format!("LOCAL{sign}{}:{:02}", west.abs() / 60, west.abs() % 60);
            system.iana_name().map_or_else(offset, str::to_owned)
        })?)
    }

    pub(crate) fn inbox(&self) -> &Inbox {
        self.capture.inbox()
    }

    pub(crate) fn vault(&self) -> Vault {
        Vault::new(self.vault_folder())
    }

    pub(crate) fn adapters(&self) -> impl Iterator<Item = &dyn Adapter> {
        let builtin: &[&dyn Adapter] = adapters::builtin();
        self.custom_adapters.iter().map(|adapter| -> &dyn Adapter { adapter.as_ref() }).chain(builtin.iter().copied())
    }

    pub(crate) fn adapter(&self, source: &str) -> Option<&dyn Adapter> {
        self.adapters().find(|adapter| adapter.source() == source)
    }

    pub(crate) fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }
}

pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    known_zone(name).or_else(|| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok())
}

/// Spares a session start the general lookup, which first lists every zone on the system.
fn known_zone(name: &str) -> Option<TimeZone> {
    if matches!(name, "UTC" | "Etc/UTC") {
        return Some(TimeZone::UTC);
    }
    let is_plain = name.starts_with(char::is_alphabetic) && !name.contains('.');
    let rules = is_plain.then(|| std::fs::read(format!("/usr/share/zoneinfo/{name}")))?.ok()?;
    TimeZone::tzif(name, &rules).ok()
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("capture", &self.capture).finish_non_exhaustive()
    }
}
