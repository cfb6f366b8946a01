//! What hooktrail's other crates need beyond the public API. It may change in any release.

use adapters::{Adapter, Detail};
use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Draft, Envelope};
use inbox::{Control, LogId, Rule};
use redact::Level;

pub use crate::config::sinks::{
    Audience, FolderSettings, HarnessMemSettings, HindsightSettings, NatsSettings, RetainMode, Role, SinkKind,
    SinkSettings,
};
use crate::config::{BrokenFile, parse_config};
pub use crate::config::{Ignored, MAX_CONFIG_BYTES, nearest};
pub use crate::intake::{IngestMode, Intake, Watch};
use crate::policy::Controls;
pub use crate::policy::{CapturePolicy, Exclusion, PulledPolicy, Route, SessionPolicy};
pub use crate::project::{Alias, Checkout, Projects, folder_name, place_of};
use crate::{Capture, Config, Error, Gate, Home};

#[doc(hidden)]
impl Capture {
    /// The config that [`open`](Self::open) would make of `text`.
    pub fn check_config(home: &Home, text: &str) -> Result<Config, Error> {
        Ok(Self::new(home, parse_config(home.config_file(), text)?, Gate::Closed)?.config().clone())
    }

    /// Stores no event of a hook that ran while the config could not be used. If capture was meant to be on, the
    /// transcript is read once the config is fixed, and otherwise never. Returns whether it will be.
    pub fn hold_back_hook(
        home: &Home,
        environment: Vec<(String, String)>,
        adapter: &dyn Adapter,
        event: &str,
        payload: &[u8],
    ) -> Result<bool, Error> {
        let payload = adapters::repair_json(payload);
        let hook = adapter.hook(event, &payload, Detail::Summary)?;
        let open =
            |gate| Ok::<_, Error>(Self::new(home, Config::default(), gate)?.with_environment(environment.clone()));
        let file = BrokenFile::read(home.config_file());
        let capture = open(Gate::Open)?.with_secret_values(file.denied_values(&environment));
        if capture.gate() != Gate::Open || !file.turns_capture_on() {
            return open(Gate::Closed)?.intake().note_hook(&hook.source, &hook.session, None).map(|()| false);
        }
        let controls = Controls::load(&capture.store, capture.user.log_id(&hook.source, &hook.session))?;
        controls.note_values(capture.policy(hook.cwd.as_deref()).redactor(), capture.now())?;
        capture.watch(&hook, capture.inbox())?;
        Ok(adapters::named(&hook.source).unwrap_or(adapter).reader(None, Detail::Summary).is_some())
    }

    /// Leaves what a later flush needs to read the transcript of a hook that found the disk full. The little room
    /// that this takes comes from the store's reserve.
    pub fn defer_hook(&self, adapter: &dyn Adapter, event: &str, payload: &[u8]) -> Result<(), Error> {
        let hook = adapter.hook(event, &adapters::repair_json(payload), Detail::Summary)?;
        let (source, session, cwd) = (&hook.source, &hook.session, hook.cwd.as_deref());
        let defer = || {
            let mut intake = self.intake();
            intake.note_hook(source, session, cwd)?;
            let route = intake.route(source, session, cwd)?;
            let is_watched = !route.is_excluded() || route.held_back().is_some();
            if is_watched { self.watch(&hook, &route.store.inbox) } else { Ok(()) }
        };
        let draw = || self.store.all(&self.user).is_ok_and(|all| all.iter().any(|store| store.inbox.draw_on_reserve()));
        defer().or_else(|error| if draw() { defer() } else { Err(error) })
    }

    /// An intake into this user's stores.
    pub fn intake(&self) -> Intake<'_> {
        Intake::new(&self.user, &self.store, &*self.clock)
    }

    /// Stores in this scope what the user does through hooktrail itself. That needs no gate.
    pub fn record_own(&self, draft: Draft) -> Result<Envelope, Error> {
        self.intake().record_own(draft)
    }

    /// The policy in `folder`, whatever the gate says. With no folder, only the top level of the config applies.
    pub fn policy(&self, folder: Option<&Utf8Path>) -> CapturePolicy {
        CapturePolicy::new(&self.user, folder)
    }

    /// The policy of a session that began in `folder`.
    pub fn session_policy(&self, folder: Option<Utf8PathBuf>) -> SessionPolicy {
        SessionPolicy::new(&self.user, folder)
    }

    /// The limits on a session that another machine recorded.
    pub fn pulled_policy(
        &self,
        id: LogId,
        keys: impl Iterator<Item = envelope::Key>,
    ) -> Result<PulledPolicy<'_>, Error> {
        PulledPolicy::load(self.config(), &self.store, id, keys)
    }

    /// Where a session that is now in `folder` goes.
    pub fn route(&self, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<Route, Error> {
        Route::find(&self.user, &self.store, self.user.log_id(source, session), folder, self.now())
    }

    /// A session's control records.
    pub fn controls(&self, id: &LogId) -> Result<Vec<Control>, Error> {
        self.store.controls(id)
    }

    /// Whether the user had a session forgotten.
    pub fn is_forgotten(&self, id: &LogId) -> Result<bool, Error> {
        Ok(self.controls(id)?.iter().any(|control| control.rule == Rule::Forgotten))
    }

    /// Begins or ends a pause.
    pub fn set_paused(&self, paused: bool) -> Result<(), Error> {
        Ok(self.store.main.set_paused(paused, self.now())?)
    }

    /// The variables whose values are removed. Pass them on by pipe, and never store them.
    pub fn secret_variables(&self) -> &[(String, String)] {
        &self.user.secret_variables
    }

    /// How much an adapter must decode for the highest level that any project has.
    pub fn detail(&self) -> Detail {
        if self.config().highest_level() == Level::Full { Detail::Full } else { Detail::Summary }
    }

    /// The sinks of this handle's scope.
    pub fn sinks(&self) -> impl Iterator<Item = &SinkSettings> {
        self.all_sinks().iter().filter(|sink| sink.scope().eq_ignore_ascii_case(self.scope()))
    }

    /// The sinks of every scope.
    pub fn all_sinks(&self) -> &[SinkSettings] {
        &self.config().sinks
    }

    /// The stores in `scopes/` that the config no longer names, and which no command therefore visits.
    pub fn unnamed_stores(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        let (folder, named) = (self.store.main.paths().scopes(), self.scopes()?);
        let stores = inbox::files::names(&folder)?.into_iter().map(|name| folder.join(name));
        let is_named = |store: &Utf8Path| named.iter().any(|scope| scope.home().store() == store);
        Ok(stores.filter(|store| store.is_dir() && !is_named(store)).collect())
    }
}
