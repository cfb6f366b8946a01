//! One hook call: capture the event, and decide what the harness is told.

mod brief_once;

use adapters::{Adapter, Moment, Reply, Start};
use capture::{Capture, Gate, Home};

use self::brief_once::{PLUGIN_VARIABLE, claim_briefing};
use crate::query::brief_without_waiting;
use crate::store::{Error, Faults, FlushRequest, Store};

/// What is left for the hook's process to do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct HookOutcome {
    /// What to print. It is always something that this harness accepts for this event.
    pub stdout: Option<String>,
    /// Set if a detached flush is due. Pass it to [`Engine::flush_detached`](crate::Engine::flush_detached) by pipe: it holds secrets.
    pub flush: Option<FlushRequest>,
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
    let environment = Vec::from_iter(environment);
    let by_plugin = environment.iter().any(|(name, _)| name == PLUGIN_VARIABLE);
    let opened = Capture::open(home.clone()).inspect_err(|_| {
        // The fault is noted below.
        let _ = Capture::hold_back_hook(home, environment.clone(), adapter, event, payload);
    });
    let handled = opened.map_err(Error::from).and_then(|capture| {
        let store = Store::new(capture.with_environment(environment));
        handle(&store, adapter, event, payload, by_plugin, &mut reply, &mut flush)
    });
    let starting = handled.unwrap_or_else(|error| {
        Faults::of(home).record(&format!("a {} hook's event was lost", adapter.source()), &error.to_string());
        let hook = adapter.hook(event, &adapters::repair_json(payload), adapters::Detail::Summary).ok()?;
        matches!(hook.moment, Moment::Start(_)).then_some(hook.source)
    });
    if starting.is_some() {
        reply.warning = reply.warning.or_else(|| untold_fault(home));
    }
    log::debug!(
        "hook: a briefing of {} bytes; flush due: {}",
        reply.context.as_ref().map_or(0, String::len),
        flush.is_some()
    );
    // A harness that runs another's hooks still expects its own kind of reply.
    let sender = starting.filter(|source| source != adapter.source()).and_then(|source| adapters::named(&source));
    HookOutcome { stdout: sender.unwrap_or(adapter).reply(event, &reply), flush }
}

fn untold_fault(home: &Home) -> Option<String> {
    let fault = Faults::of(home).take_untold()?;
    Some(format!("hooktrail: {}: {}. See `hooktrail status`.", fault.what, fault.cause))
}

/// If a captured session is starting, returns its source.
fn handle(
    store: &Store,
    adapter: &dyn Adapter,
    event: &str,
    payload: &[u8],
    by_plugin: bool,
    reply: &mut Reply,
    flush: &mut Option<FlushRequest>,
) -> Result<Option<String>, Error> {
    if store.capture().gate() == Gate::NoConfig {
        log::debug!("hook: nothing is captured, since there is no config");
        return Ok(None);
    }
    let hooked = store.capture().record_hook(adapter, event, payload)?;
    if store.capture().gate() != Gate::Open || hooked.moment == Moment::Work {
        return Ok(None);
    }
    let Some(scope) = &hooked.scope else { return Ok(None) };
    let sender = store.adapter(&hooked.source).filter(|_| !hooked.transcripts.is_empty());
    let lag = sender.map(|sender| sender.transcript_lag()).unwrap_or_default();
    flush.insert(FlushRequest::new(store.capture(), hooked.transcripts)).lag = lag;
    let Moment::Start(start) = hooked.moment else { return Ok(None) };
    let scoped = store.over(store.capture().in_scope(scope)?);
    // A resumed or forked conversation already holds its briefing.
    if let (Start::Fresh | Start::Compact, Some(cwd)) = (start, &hooked.cwd) {
        let compacted = (start == Start::Compact).then_some(hooked.session.as_str());
        match brief_without_waiting(&scoped, cwd, compacted, adapter.context_limit()) {
            Ok(briefing) => {
                let route = (adapter.source().into(), by_plugin);
                reply.context = briefing.filter(|_| claim_briefing(&scoped, &hooked.source, &hooked.session, route));
            }
            Err(error) => scoped.faults().record("a session was not briefed", &error.to_string()),
        }
    }
    reply.warning = untold_fault(scoped.home());
    Ok(Some(hooked.source))
}
