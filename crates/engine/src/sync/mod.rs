//! Runs the sinks: after a detached flush, and when a person asks.

#[path = "../admin/hindsight_hook.rs"]
mod hindsight_hook;
mod open;
#[path = "../flush/queue.rs"]
mod queue;
mod status;

use std::cell::LazyCell;
use std::collections::HashMap;

use capture::internal::SinkSettings;
use serde::Serialize;
use sinks::{Delivery, Failure, Occasion, Outbox, Tally};

pub use self::hindsight_hook::ImportedSink;
pub use self::status::SinkStatus;
use crate::{Engine, Error, Faults};

/// Which sinks to run. By default, all of the scope's.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SyncRequest {
    /// Only the sinks with these names.
    pub sinks: Vec<String>,
    /// Also try again what was set aside.
    pub retry: bool,
    /// The variables in which a sink's `token_variable` is looked up.
    pub variables: HashMap<String, String>,
}

impl std::fmt::Debug for SyncRequest {
    /// Leaves out the variables, which may hold credentials.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SyncRequest").field("sinks", &self.sinks).field("retry", &self.retry).finish_non_exhaustive()
    }
}

/// What a sync did for one sink.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The sink's name.
    pub sink: String,
    /// How many events it was given.
    pub events: usize,
    /// How many sessions it now has up to date, that it had not before.
    pub sessions: usize,
    /// How many events came from it.
    pub pulled: usize,
    /// The reason for each thing that it refused, which is now set aside.
    pub set_aside: Vec<String>,
    /// What else a pull did, or could not take.
    pub remarks: Vec<String>,
    /// Why it stopped early. Nothing is lost, and the next run goes on.
    pub error: Option<String>,
}

impl Engine {
    /// Flushes, then brings this scope's sinks up to date, side by side. It waits for a run that is under way.
    ///
    /// # Errors
    ///
    /// If the store cannot be used, or the config has no sink of a name that was given. A sink's own failure is in its
    /// [`Synced`], and holds up no other.
    pub fn sync(&self, request: &SyncRequest) -> Result<Vec<Synced>, Error> {
        let is_named = |sink: &SinkSettings, name: &String| sink.name().eq_ignore_ascii_case(name);
        let all = self.capture().all_sinks();
        if let Some(name) = request.sinks.iter().find(|name| !all.iter().any(|sink| is_named(sink, name))) {
            let names = Vec::from_iter(all.iter().map(SinkSettings::name)).join(", ");
            let hint = if all.is_empty() { "the config has none".into() } else { format!("the sinks are {names}") };
            return Err(Error::not_found("sink", name, hint));
        }
        let is_wanted =
            |sink: &&SinkSettings| request.sinks.is_empty() || request.sinks.iter().any(|name| is_named(sink, name));
        let occasion = if request.retry { Occasion::Retry } else { Occasion::ByHand };
        self.flush()?;
        let run = |settings: &SinkSettings| {
            let outbox = Outbox::new(self.capture(), settings);
            let delivery = Delivery::new(&outbox, occasion);
            let Tally { events, sessions, pulled, refusals, remarks, error } =
                outbox.exclusively(|| self.run_sink(&delivery, &outbox, request))?;
            // A flush that ended meanwhile has left its run to this process.
            self.run_while_wanted(&outbox)?;
            Ok(Synced {
                sink: settings.name().to_owned(),
                events,
                sessions,
                pulled,
                set_aside: refusals,
                remarks,
                error,
            })
        };
        side_by_side(self.capture().sinks().filter(is_wanted), run).into_iter().collect()
    }

    /// The sync that follows a detached flush. It leaves a sink to a run that is under way, backs off from one that
    /// fails, reads no token from a variable, and stops after two minutes. `status` shows how it went.
    pub fn sync_detached(&self) {
        let needs_no_variable = |sink: &&SinkSettings| sink.token_variable.is_none() || sink.token_file.is_some();
        side_by_side(self.capture().sinks().filter(needs_no_variable), |settings| {
            let outbox = Outbox::new(self.capture(), settings);
            if let Err(error) = outbox.want_run().and_then(|()| self.run_while_wanted(&outbox)) {
                Faults::of(self.capture().home()).record("a sink could not be run", &error.to_string());
            }
        });
    }

    fn run_while_wanted(&self, outbox: &Outbox<'_>) -> Result<(), inbox::Error> {
        let delivery = Delivery::new(outbox, Occasion::AfterFlush);
        outbox.while_wanted(|| {
            self.run_sink(&delivery, outbox, &SyncRequest::default());
            delivery.may_go_on()
        })
    }

    fn run_sink(&self, delivery: &Delivery<'_>, outbox: &Outbox<'_>, request: &SyncRequest) -> Tally {
        let list = || self.read(|index| self.queued(index, outbox, request.retry)).map_err(Failure::unavailable);
        // Few runs meet a proposal, and the answer takes every lead in the store.
        let rejected = LazyCell::new(|| self.rejected_keys().map_err(Failure::unavailable));
        let is_rejected = |key| rejected.as_ref().map(|keys| keys.contains(&key)).map_err(Failure::clone);
        delivery.run(|| self.open_sink(outbox, &request.variables), list, is_rejected)
    }
}

/// A thread each, since a sink that hangs must not hold up the others.
fn side_by_side<'a, T: Send>(
    sinks: impl Iterator<Item = &'a SinkSettings>,
    run: impl Fn(&SinkSettings) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let run = &run;
        let threads: Vec<_> = sinks.map(|sink| scope.spawn(move || run(sink))).collect();
        threads.into_iter().map(|one| one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
