//! The handle that a program holds.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adapters::{Adapter, Detail, Moment};
use camino::Utf8PathBuf;
use envelope::{Draft, Timestamp};
use inbox::{Inbox, LogId};
use redact::{Level, Redactor};

use crate::config::{MAX_CONFIG_BYTES, Scope, parse_toml, read_toml};
use crate::intake::{IngestMode, Intake};
use crate::watch::Watch;
use crate::{Config, Error, Gate, Home, Receipt, Refusal, environment};

/// Records events into one user's stores, each event into its scope's. Share it freely between threads.
#[derive(Clone)]
pub struct Capture {
    pub(crate) home: Home,
    pub(crate) scope: Option<Scope>,
    config: Arc<Config>,
    gate: Gate,
    pub(crate) redactor: Arc<Redactor>,
    /// Kept for a repository that denies more variables.
    pub(crate) environment: Arc<[(String, String)]>,
    pub(crate) inbox: Arc<Inbox>,
    clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    secret_variables: Vec<(String, String)>,
    /// The default scope's log, which holds what concerns every scope.
    pub(crate) main_inbox: Arc<Inbox>,
    /// The other scopes' logs by name, each opened once, since it keeps what it has read.
    pub(crate) scope_inboxes: Arc<Mutex<HashMap<String, Arc<Inbox>>>>,
}

/// What a hook's payload said about its session.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hooked {
    /// The harness that really sent it.
    pub source: String,
    /// The harness's id for the session.
    pub session: String,
    /// The working folder.
    pub cwd: Option<Utf8PathBuf>,
    /// The transcripts that it named.
    pub transcripts: Vec<Utf8PathBuf>,
    /// Where the session stands.
    pub moment: Moment,
    /// What became of its events.
    pub receipt: Receipt,
    /// The scope that it belongs to, or `None` if its folder is one where nothing is captured.
    pub scope: Option<String>,
}

impl Capture {
    /// Opens the user's own store, and removes the values of this process's credential variables from every event.
    ///
    /// # Errors
    ///
    /// As for [`Home::from_env`] and [`open`](Self::open).
    pub fn from_env() -> Result<Self, Error> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Ok(Self::open(Home::from_env()?)?.with_environment(std::env::vars_os().filter_map(text)))
    }

    /// Reads the config. A missing one is no error: the gate is then closed. Nothing is created yet.
    ///
    /// # Errors
    ///
    /// If the config cannot be used, or a later version wrote the store.
    pub fn open(home: Home) -> Result<Self, Error> {
        let config = read_toml::<Config>(home.config_file(), MAX_CONFIG_BYTES)?;
        let gate = config.as_ref().map_or(Gate::NoConfig, |c| if c.capture_events { Gate::Open } else { Gate::Closed });
        Self::new(&home, config.unwrap_or_default(), gate)
    }

    /// Whether [`open`](Self::open) would accept `text` as the config.
    #[doc(hidden)]
    pub fn check_config(home: &Home, text: &str) -> Result<(), Error> {
        Self::new(home, parse_toml(home.config_file(), text.as_bytes())?, Gate::Closed).map(drop)
    }

    /// Records that a hook ran while the config could not be used, and nothing else.
    #[doc(hidden)]
    pub fn note_hook_while_off(home: &Home, adapter: &dyn Adapter, event: &str, payload: &[u8]) -> Result<(), Error> {
        let hook = adapter.hook(event, &adapters::repair_json(payload), Detail::Summary)?;
        Intake::new(&Self::new(home, Config::default(), Gate::Closed)?).note_hook(&hook.source, &hook.session, None)
    }

    fn new(home: &Home, config: Config, gate: Gate) -> Result<Self, Error> {
        let invalid = |problem| Error::Config { path: home.config_file().to_owned(), problem };
        config.check(home).map_err(invalid)?;
        let inbox = Arc::new(Inbox::open(home.main_store())?);
        Ok(Self {
            home: home.with_store(home.main_store().to_owned()),
            scope: None,
            gate,
            redactor: Arc::new(Redactor::new(&config.policy(home)).map_err(|error| invalid(error.to_string()))?),
            config: Arc::new(config),
            environment: Arc::default(),
            secret_variables: Vec::new(),
            main_inbox: Arc::clone(&inbox),
            scope_inboxes: Arc::default(),
            inbox,
            clock: Arc::new(Timestamp::now),
        })
    }

    /// Removes the values of the credential-named ones among these variables wherever they appear, and closes the
    /// gate if they set `HOOKTRAIL_DISABLE` or `HOOKTRAIL_INTERNAL`.
    #[must_use]
    pub fn with_environment(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let variables = Vec::from_iter(variables);
        if self.gate == Gate::Open && environment::disables(&variables) {
            self.gate = Gate::Disabled;
        }
        self.redactor = Arc::new(Arc::unwrap_or_clone(self.redactor).with_environment(variables.iter().cloned()));
        self.environment = self.environment.iter().chain(&variables).cloned().collect();
        self.secret_variables.extend(environment::secrets(variables, &self.redactor));
        self
    }

    /// Removes these exact values wherever they appear. They are never stored.
    #[must_use]
    pub fn with_secret_values(mut self, values: impl IntoIterator<Item = String>) -> Self {
        self.redactor = Arc::new(Arc::unwrap_or_clone(self.redactor).with_values(values));
        self
    }

    /// Takes the time from `clock`, for events that have none.
    #[must_use]
    pub fn with_clock(mut self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.clock = Arc::new(clock);
        self
    }

    /// Records one event.
    ///
    /// # Errors
    ///
    /// If the event is not valid or the disk refuses. A closed gate is no error: the receipt counts it as withheld.
    pub fn record(&self, draft: Draft) -> Result<Receipt, Error> {
        let mut receipt = self.record_all([draft])?;
        receipt.refused.pop().map_or(Ok(receipt), |refusal| Err(refusal.error.into()))
    }

    /// Records a batch, with one sync for each session in it. Events that are not valid, or that claim what
    /// [no producer may](Draft::check_producer), are listed in the receipt.
    ///
    /// # Errors
    ///
    /// If the disk refuses. Sending the batch again is harmless if its events have keys or subjects.
    pub fn record_all(&self, drafts: impl IntoIterator<Item = Draft>) -> Result<Receipt, Error> {
        let (now, mut refused, mut places) = (self.now(), Vec::new(), Vec::new());
        let allowed = drafts.into_iter().enumerate().filter_map(|(index, mut draft)| {
            draft.check_producer().map_err(|error| refused.push(Refusal { index, error })).ok()?;
            // A nanosecond apart, so that they keep their order.
            draft.ts.get_or_insert(now.checked_add(Duration::from_nanos(index as u64)).unwrap_or(now));
            places.push(index);
            Some(draft)
        });
        let mut receipt = Intake::new(self).ingest(IngestMode::Live, allowed)?;
        receipt.refused.iter_mut().for_each(|refusal| refusal.index = places[refusal.index]);
        receipt.refused.append(&mut refused);
        receipt.refused.sort_by_key(|refusal| refusal.index);
        Ok(receipt)
    }

    /// Records the payload of a harness's hook, and has later flushes read the transcript that it names.
    ///
    /// # Errors
    ///
    /// If the adapter cannot read the payload or the disk refuses.
    pub fn record_hook(&self, adapter: &dyn Adapter, event: &str, payload: &[u8]) -> Result<Hooked, Error> {
        let hook = adapter.hook(event, &adapters::repair_json(payload), self.detail())?;
        let mut intake = Intake::new(self);
        let route = intake.route(&hook.source, &hook.session, hook.cwd.as_deref())?;
        let store = (!route.is_excluded()).then(|| route.capture.clone());
        if hook.drafts.is_empty() {
            intake.note_hook(&hook.source, &hook.session, hook.cwd.as_deref())?;
        }
        let mut receipt = intake.ingest(IngestMode::Live, hook.drafts)?;
        if let Some(refusal) = receipt.refused.pop() {
            return Err(refusal.error.into());
        }
        // The watch holds the path as it is, so one with a secret in it is not followed.
        let clean = |path: &&Utf8PathBuf| self.redactor.text(path.as_str()) == path.as_str();
        // A withheld session is watched too: reading it is what keeps a fork's copies of its records out.
        if let Some(store) = &store {
            for transcript in hook.transcripts.iter().filter(|_| self.gate != Gate::NoConfig).filter(clean) {
                Watch::new(&hook.source, transcript).add(store.inbox())?;
            }
        }
        let adapters::Hook { source, session, cwd, transcripts, moment, .. } = hook;
        Ok(Hooked {
            source,
            session,
            cwd,
            transcripts,
            moment,
            receipt,
            scope: store.map(|store| store.scope().to_owned()),
        })
    }

    /// Whether hooks and producers may capture.
    pub fn gate(&self) -> Gate {
        self.gate
    }

    /// The times in which this machine captures nothing, whatever the gate says.
    ///
    /// # Errors
    ///
    /// If they cannot be read.
    pub fn pauses(&self) -> Result<inbox::Pauses, Error> {
        Ok(self.main_inbox.pauses()?)
    }

    /// Begins or ends a pause.
    #[doc(hidden)]
    pub fn set_paused(&self, paused: bool) -> Result<(), Error> {
        Ok(self.main_inbox.set_paused(paused, self.now())?)
    }

    /// The variables whose values are removed. Pass them on by pipe, and never store them.
    #[doc(hidden)]
    pub fn secret_variables(&self) -> &[(String, String)] {
        &self.secret_variables
    }

    /// Where the config and the store are.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The user's config, or the defaults.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The user's redaction rules.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// The log.
    pub fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    /// The time, by this handle's clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// How much an adapter need decode for the highest level that any project has.
    #[doc(hidden)]
    pub fn detail(&self) -> Detail {
        if self.highest_level() == Level::Full { Detail::Full } else { Detail::Summary }
    }

    /// The highest level that any project has.
    #[doc(hidden)]
    pub fn highest_level(&self) -> Level {
        self.config.projects.values().filter_map(|project| project.level).fold(self.config.level, Level::max)
    }

    pub(crate) fn log_id(&self, source: &str, session: &str) -> LogId {
        LogId::new(&self.redactor.text(source), &self.redactor.text(session))
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("home", &self.home).field("gate", &self.gate).finish_non_exhaustive()
    }
}
