//! Opens, locks and reads one scope's store.
//!
//! A function asks for what it needs: a [`Store`] to read or append to logs, a [`Snapshot`] to query the index, and a
//! [`WriteLock`] to change the index or the vault, or to rewrite a log.

mod aliases;
mod article;
mod bad_request;
mod clean_lines;
mod compiled;
mod documents;
mod error;
mod faults;
mod flush_request;
mod forget_plan;
mod lock;
mod logs;
mod machine;
mod my_notes;
pub(crate) mod parallel;
mod progress;
mod projects;
mod pruned;
mod rules;
mod snapshot;

use std::sync::{Arc, OnceLock};

use adapters::Adapter;
use camino::Utf8PathBuf;
use capture::{Capture, Config, Gate, Home};
use envelope::{Key, Timestamp};
use inbox::{Inbox, StorePaths, files};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use redact::Redactor;
use vault::Vault;

pub(crate) use self::aliases::{
    add_alias, drop_unused_aliases, edit_aliases, finish_moving, is_moving, pin_name, project_names, read_aliases,
    scrub_aliases,
};
pub use self::article::Article;
pub use self::bad_request::BadRequest;
pub(crate) use self::clean_lines::CleanLines;
pub(crate) use self::compiled::{CompiledDay, compile_backlog};
pub(crate) use self::documents::documents_where;
pub use self::error::Error;
pub use self::faults::{Fault, Faults};
pub use self::flush_request::FlushRequest;
pub(crate) use self::flush_request::ObserveRequest;
pub(crate) use self::forget_plan::ForgetPlan;
pub(crate) use self::lock::WriteLock;
pub(crate) use self::logs::{has_private_event, has_rule, past_damage, project_family, sessions_in};
pub use self::machine::Machine;
pub(crate) use self::my_notes::my_notes;
pub(crate) use self::parallel::locked;
pub use self::progress::{Flushed, Progress};
pub(crate) use self::projects::{current_project, project_filter, project_named, projects_of, real_path};
pub(crate) use self::pruned::{PrunedLog, drop_pruned_events, pruned_through, read_pruned, save_pruned, with_pruned};
pub(crate) use self::rules::{read_log, read_log_and_cache, redacted, rescan};
pub(crate) use self::snapshot::Snapshot;

#[derive(Clone)]
pub(crate) struct Store {
    capture: Capture,
    pub custom_adapters: Vec<Arc<dyn Adapter>>,
    /// Where the caller works, which decides what `last` means.
    pub folder: Option<Utf8PathBuf>,
    pub on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    /// Compiled at first use, which most hooks never reach. Every scope has the same.
    rules: Arc<OnceLock<Result<Redactor, String>>>,
}

impl Store {
    pub(crate) fn new(capture: Capture) -> Self {
        Self {
            capture,
            folder: None,
            rules: Arc::default(),
            custom_adapters: Vec::new(),
            on_progress: Arc::new(|_| {}),
        }
    }

    /// This store, and that of every other scope that has one.
    pub(crate) fn scopes(&self) -> Result<Vec<Self>, Error> {
        let in_use = |other: &Capture| other.scope() == self.capture.scope() || other.home().store().exists();
        Ok(self.capture.scopes()?.into_iter().filter(in_use).map(|capture| self.over(capture)).collect())
    }

    /// The store of another scope.
    pub(crate) fn over(&self, capture: Capture) -> Self {
        Self { capture, ..self.clone() }
    }

    /// The store that keeps what all scopes share.
    pub(crate) fn default_scope(&self) -> Result<Self, Error> {
        Ok(self.over(self.capture.in_scope("default")?))
    }

    pub(crate) fn capture(&self) -> &Capture {
        &self.capture
    }

    pub(crate) fn config(&self) -> &Config {
        self.capture.config()
    }

    pub(crate) fn home(&self) -> &Home {
        self.capture.home()
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.capture.now()
    }

    pub(crate) fn paths(&self) -> StorePaths<'_> {
        self.inbox().paths()
    }

    pub(crate) fn faults(&self) -> Faults {
        Faults::of(self.home())
    }

    pub(crate) fn vault_folder(&self) -> Utf8PathBuf {
        self.capture.vault_folder()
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

    /// The adapter with this name, or else the history source with this id or of this agent.
    pub(crate) fn adapter(&self, source: &str) -> Option<&dyn Adapter> {
        let history = || adapters::history::SOURCES.iter().find(|it| it.id == source || it.agent == source);
        self.adapters().find(|adapter| adapter.source() == source).or_else(|| Some(history()?))
    }

    pub(crate) fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    pub(crate) fn zone(&self) -> Result<TimeZone, Error> {
        zone_named(&self.zone_name()?).ok_or_else(|| Error::Unreadable {
            path: self.paths().timezone(),
            reason: "not a time zone that this system knows; write a name such as Europe/Berlin or UTC".into(),
        })
    }

    /// In RFC 3339 to the second, with the offset of the store's time zone.
    pub(crate) fn local_time(&self, ts: Timestamp) -> Result<String, Error> {
        Ok(format!("{:.0}", ts.display_with_offset(self.zone()?.to_offset(ts))))
    }

    pub(crate) fn zone_name(&self) -> Result<String, Error> {
        Ok(self.inbox().fixed_setting(self.inbox().paths().timezone(), || {
            let system = TimeZone::system();
            // A zone with no name is kept as its offset, which POSIX writes with the opposite sign.
            let west = -system.to_offset(self.capture.now()).seconds() / 60;
            let sign = if west < 0 { "-" } else { "" };
            let offset = || format!("LOCAL{sign}{}:{:02}", west.abs() / 60, west.abs() % 60);
            system.iana_name().filter(|name| zone_named(name).is_some()).map_or_else(offset, str::to_owned)
        })?)
    }

    /// The user's rules without this process's environment, which must not shape a note.
    pub(crate) fn rules(&self) -> Result<&Redactor, Error> {
        let compiled =
            self.rules.get_or_init(|| Redactor::new(&self.config().redact).map_err(|error| error.to_string()));
        compiled
            .as_ref()
            .map_err(|reason| Error::Unreadable { path: self.home().config_file().into(), reason: reason.clone() })
    }

    /// Changes whenever the built-in rules or the user's may have.
    pub(crate) fn rules_fingerprint(&self) -> Result<String, Error> {
        let policy = serde_json::to_string(&self.capture().config().redact)?;
        Ok(Key::of([redact::RULES_FINGERPRINT, &policy]).citation())
    }

    pub(crate) fn why_not_capturing(&self) -> Result<Option<String>, Error> {
        Ok(match self.capture().gate() {
            Gate::Open => self.capture().pauses()?.since().map(|_| "capture is paused; run `hooktrail unpause`".into()),
            gate => Some(gate.to_string()),
        })
    }

    /// Has the next flush check the vault and the cached briefings against the index.
    pub(crate) fn distrust_state(&self) -> Result<(), Error> {
        Ok(files::touch(&self.paths().flush_unfinished()).map(drop)?)
    }
}

/// The bundled database spares a session start the system's, which first lists every zone.
pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZoneDatabase::bundled().get(name).or_else(|_| TimeZone::posix(name)).ok()
}
