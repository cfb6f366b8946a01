//! One hook call: capture the event, and decide what the harness is told.

use std::time::Duration;

use adapters::{Adapter, Moment, Reply, Start};
use camino::Utf8PathBuf;
use capture::{Capture, Gate, Home};
use serde::{Deserialize, Serialize};

use crate::brief_once::PLUGIN_VARIABLE;
use crate::{Engine, Error, Faults};

/// What is left for the hook's process to do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct HookOutcome {
    /// What to print. It is always something that this harness accepts for this event.
    pub stdout: Option<String>,
    /// Set if a detached flush is due. Pass it to [`Engine::flush_detached`] by pipe: it holds secrets.
    pub flush: Option<FlushRequest>,
}

/// What a hook hands to the flush that it starts.
#[derive(Default, Serialize, Deserialize)]
pub struct FlushRequest {
    variables: Vec<(String, String)>,
    pub(crate) transcripts: Vec<Utf8PathBuf>,
    /// How long the transcripts may take to be complete.
    pub(crate) lag: Duration,
}

impl FlushRequest {
    pub(crate) fn new(capture: &Capture, transcripts: Vec<Utf8PathBuf>) -> Self {
        Self { variables: capture.secret_variables().to_vec(), transcripts, lag: Duration::ZERO }
    }

    /// The variables whose values the hook removed, for [`Capture::with_environment`].
    pub fn secret_variables(&self) -> &[(String, String)] {
        &self.variables
    }
}

impl std::fmt::Debug for FlushRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FlushRequest").field("transcripts", &self.transcripts).finish_non_exhaustive()
    }
}

/// Handles one hook call. It cannot fail: what goes wrong is noted in [`Faults`], and the next session start tells
/// the user.
pub fn run_hook(
    home: &Home,
    environment: impl IntoIterator<Item = (String, String)>,
    adapter: &dyn Adapter,
    event: &str,
    payload: &[u8],
) -> HookOutcome {
    let mut reply = Reply::default();
    let mut flush = None;
    let opened = Capture::open(home.clone()).inspect_err(|_| {
        // Or the transcript would bring the session back once the config is fixed. The fault is noted below.
        let _ = Capture::note_hook_while_off(home, adapter, event, payload);
    });
    let handled = opened.map_err(Error::from).and_then(|capture| {
        let mut by_plugin = false;
        let environment = environment.into_iter().inspect(|(name, _)| by_plugin |= name == PLUGIN_VARIABLE);
        let engine = Engine::new(capture.with_environment(environment));
        engine.hook(adapter, event, payload, by_plugin, &mut reply, &mut flush)
    });
    let starting = handled.unwrap_or_else(|error| {
        Faults::of(home).record(&format!("a {} hook's event was lost", adapter.source()), &error.to_string());
        let hook = adapter.hook(event, &adapters::repair_json(payload), adapters::Detail::Summary).ok()?;
        matches!(hook.moment, Moment::Start(_)).then_some(hook.source)
    });
    if starting.is_some() {
        reply.warning = reply.warning.or_else(|| untold_fault(home));
    }
    // A harness that runs another's hooks still expects its own kind of reply.
    let guest = starting.filter(|source| source != adapter.source()).and_then(|source| adapters::named(&source));
    HookOutcome { stdout: guest.unwrap_or(adapter).reply(event, &reply), flush }
}

fn untold_fault(home: &Home) -> Option<String> {
    let fault = Faults::of(home).take_untold()?;
    Some(format!("hooktrail: {}: {}. See `hooktrail status`.", fault.what, fault.cause))
}

impl Engine {
    /// If a captured session is starting, returns its source.
    fn hook(
        &self,
        adapter: &dyn Adapter,
        event: &str,
        payload: &[u8],
        by_plugin: bool,
        reply: &mut Reply,
        flush: &mut Option<FlushRequest>,
    ) -> Result<Option<String>, Error> {
        if self.capture().gate() == Gate::NoConfig {
            return Ok(None);
        }
        let hooked = self.capture().record_hook(adapter, event, payload)?;
        if self.capture().gate() != Gate::Open || hooked.moment == Moment::Work {
            return Ok(None);
        }
        let Some(scope) = &hooked.scope else { return Ok(None) };
        let sender = self.adapter(&hooked.source).filter(|_| !hooked.transcripts.is_empty());
        let lag = sender.map(|sender| sender.transcript_lag()).unwrap_or_default();
        *flush = Some(FlushRequest { lag, ..FlushRequest::new(self.capture(), hooked.transcripts) });
        let Moment::Start(start) = hooked.moment else { return Ok(None) };
        let store = self.over(self.capture().in_scope(scope)?);
        // A resumed or forked conversation already holds its briefing.
        if let (Start::Fresh | Start::Compact, Some(cwd)) = (start, &hooked.cwd) {
            let compacted = (start == Start::Compact).then_some(hooked.session.as_str());
            match store.brief_without_waiting(cwd, compacted, adapter.context_limit()) {
                Ok(briefing) => {
                    let route = (adapter.source().into(), by_plugin);
                    reply.context = briefing.filter(|_| store.claim_briefing(&hooked.source, &hooked.session, route));
                }
                Err(error) => {
                    Faults::of(store.capture().home()).record("a session was not briefed", &error.to_string())
                }
            }
        }
        reply.warning = untold_fault(store.capture().home());
        Ok(Some(hooked.source))
    }
}
