//! The handle that a program holds.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use adapters::{Adapter, Moment};
use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Action, Draft, Event, Outcome, Timestamp};
use inbox::Inbox;
use redact::Redactor;

use crate::Error;
use crate::config::{Config, Home, read_config};
use crate::intake::{Clock, IngestMode, Receipt, Refusal, Watch};
use crate::policy::{Gate, Store, UserPolicy};

/// Records events into one user's stores, each event into its scope's. Share it freely between threads.
#[derive(Clone)]
pub struct Capture {
    home: Home,
    pub(crate) user: Arc<UserPolicy>,
    pub(crate) store: Store,
    pub(crate) clock: Arc<Clock>,
}

/// What a hook's payload said about its session.
#[non_exhaustive]
pub struct Hooked {
    /// The harness that really sent it.
    pub source: String,
    /// The harness's id for the session.
    pub session: String,
    /// The subagent that it is about, if any.
    pub agent: Option<String>,
    /// The working folder.
    pub cwd: Option<Utf8PathBuf>,
    /// The transcripts that it named.
    pub transcripts: Vec<Utf8PathBuf>,
    /// Where the session stands.
    pub moment: Moment,
    /// Whether it gives the main agent a prompt.
    pub starts_turn: bool,
    /// Whether it says that the main agent's turn, or the session, has ended.
    pub ends_turn: bool,
    /// Its events as the harness gave them, with their secrets, apart from commands that worked. Never store them.
    pub events: Vec<Event>,
    /// What became of its events.
    pub receipt: Receipt,
    /// The scope that it belongs to, or `None` if its folder is one where nothing is captured.
    pub scope: Option<String>,
    /// What is wrong with its repository's settings, if that holds its capture back.
    pub held_back: Option<String>,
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
        let config = read_config(home.config_file())?;
        let gate = config.as_ref().map_or(Gate::NoConfig, |c| if c.capture_events { Gate::Open } else { Gate::Closed });
        Self::new(&home, config.unwrap_or_default(), gate)
    }

    pub(crate) fn new(home: &Home, config: Config, gate: Gate) -> Result<Self, Error> {
        let user = Arc::new(UserPolicy::new(home, config, gate)?);
        let store = Store::new(Inbox::open(home.main_store())?);
        Ok(Self { home: home.with_store(home.main_store().to_owned()), user, store, clock: Arc::new(Timestamp::now) })
    }

    /// Removes the values of the credential-named ones among these variables wherever they appear, and closes the
    /// gate if they set `HOOKTRAIL_DISABLE` or `HOOKTRAIL_INTERNAL`.
    #[must_use]
    pub fn with_environment(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Arc::make_mut(&mut self.user).add_environment(Vec::from_iter(variables));
        self
    }

    /// Removes these exact values wherever they appear. They are never stored.
    #[must_use]
    pub fn with_secret_values(mut self, values: impl IntoIterator<Item = String>) -> Self {
        Arc::make_mut(&mut self.user).change_redactor(|redactor| redactor.with_values(values));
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
        let mut receipt = self.intake().ingest(IngestMode::Live, allowed)?;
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
        let mut hook = adapter.hook(event, &adapters::repair_json(payload), self.detail())?;
        let mut intake = self.intake();
        let route = intake.route(&hook.source, &hook.session, hook.cwd.as_deref())?;
        let held_back = route.held_back().map(str::to_owned);
        let store = (!route.is_excluded() || held_back.is_some()).then(|| route.store.clone());
        if hook.drafts.is_empty() {
            intake.note_hook(&hook.source, &hook.session, hook.cwd.as_deref())?;
        }
        let own = || hook.drafts.iter().filter(|draft| draft.agent.is_none()).map(|draft| &draft.event);
        let starts_turn = own().any(|event| matches!(event, Event::PromptSubmitted(prompt) if prompt.dialog.is_none()));
        let ends_turn = own().any(|event| matches!(event, Event::TurnEnded(_) | Event::SessionEnded(_)));
        let agent = hook.drafts.iter().find_map(|draft| draft.agent.clone()).filter(|_| own().next().is_none());
        let events = hook.drafts.iter().map(|draft| &draft.event).filter(|event| is_of_note(event)).cloned().collect();
        let mut receipt = intake.ingest(IngestMode::Live, std::mem::take(&mut hook.drafts))?;
        if let Some(refusal) = receipt.refused.pop() {
            return Err(refusal.error.into());
        }
        // A withheld session is watched too: reading it is what keeps a fork's copies of its records out.
        if let Some(store) = store.as_ref().filter(|_| self.user.gate != Gate::NoConfig) {
            self.watch(&hook, &store.inbox)?;
        }
        let adapters::Hook { source, session, cwd, transcripts, moment, .. } = hook;
        Ok(Hooked {
            source,
            session,
            agent,
            cwd,
            transcripts,
            moment,
            starts_turn,
            ends_turn,
            events,
            receipt,
            scope: store.filter(|_| held_back.is_none()).map(|store| store.name().to_owned()),
            held_back,
        })
    }

    pub(crate) fn watch(&self, hook: &adapters::Hook, inbox: &Inbox) -> Result<(), Error> {
        // The watch holds the path as it is, so one with a secret in it is not followed.
        let mut clean = hook.transcripts.iter().filter(|path| self.user.redactor.text(path.as_str()) == path.as_str());
        Ok(clean.try_for_each(|transcript| Watch::new(&hook.source, transcript).add(inbox))?)
    }

    /// Whether hooks and producers may capture.
    pub fn gate(&self) -> Gate {
        self.user.gate
    }

    /// The times in which this machine captures nothing, whatever the gate says.
    ///
    /// # Errors
    ///
    /// If they cannot be read.
    pub fn pauses(&self) -> Result<inbox::Pauses, Error> {
        Ok(self.store.main.pauses(&*self.clock)?)
    }

    /// Where the config and the store are.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The user's config, or the defaults.
    pub fn config(&self) -> &Config {
        &self.user.config
    }

    /// The user's redaction rules.
    pub fn redactor(&self) -> &Redactor {
        &self.user.redactor
    }

    /// The log.
    pub fn inbox(&self) -> &Inbox {
        &self.store.inbox
    }

    /// The time, by this handle's clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// The name of the scope whose store this handle reads. Events go to their own scope's through any handle.
    pub fn scope(&self) -> &str {
        self.store.name()
    }

    /// A handle on each scope's store, the default one first. A store need not exist yet.
    ///
    /// # Errors
    ///
    /// If a store cannot be read, or a later version wrote it.
    pub fn scopes(&self) -> Result<Vec<Self>, Error> {
        Ok(self.store.all(&self.user)?.into_iter().map(|store| self.with_store(store)).collect())
    }

    /// A handle on the store of the scope with this name. `default` is for every folder outside the others.
    ///
    /// # Errors
    ///
    /// If there is no such scope, or its store cannot be read.
    pub fn in_scope(&self, name: &str) -> Result<Self, Error> {
        Ok(self.with_store(self.store.named(&self.user, name)?))
    }

    /// A handle on the store that a session which began in `folder` would go to.
    ///
    /// # Errors
    ///
    /// If that store cannot be read.
    pub fn in_scope_of(&self, folder: &Utf8Path) -> Result<Self, Error> {
        Ok(self.with_store(self.store.for_folder(&self.user, folder)?))
    }

    /// The folder of this scope's Markdown notes.
    pub fn vault_folder(&self) -> Utf8PathBuf {
        self.config().vault_of(self.store.scope.as_ref(), self.home())
    }

    fn with_store(&self, store: Store) -> Self {
        Self { home: self.home.with_store(store.inbox.root().to_owned()), store, ..self.clone() }
    }
}

/// Most events are commands that worked, and copying their output would cost every hook.
fn is_of_note(event: &Event) -> bool {
    !matches!(event, Event::ToolFinished(call) if call.action == Action::Command && call.outcome == Outcome::Succeeded)
}

impl fmt::Debug for Hooked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, session, moment, receipt, .. } = self;
        let mut fields = f.debug_struct("Hooked");
        fields.field("source", source).field("session", session).field("moment", moment).field("receipt", receipt);
        fields.finish_non_exhaustive()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("home", &self.home).field("gate", &self.user.gate).finish_non_exhaustive()
    }
}
