//! Which sessions wait for a sink.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use capture::internal::SinkSettings;
use envelope::{Envelope, Timestamp};
use inbox::LogId;
use projector::Place;
use recall::Index;
use sinks::{Outbox, Queued};

use crate::{Engine, Error};

impl Engine {
    /// Tells each sink which sessions a flush found changed.
    pub(crate) fn queue_for_sinks(&self, logs: &[LogId]) -> Result<(), Error> {
        for settings in self.capture().sinks() {
            let outbox = Outbox::new(self.capture(), settings);
            logs.iter().try_for_each(|log| outbox.enqueue(log))?;
        }
        Ok(())
    }

    /// The queued sessions that the sink takes. The others leave the queue, and a change of the config brings them back.
    pub(super) fn queued(&self, index: &Index, outbox: &Outbox<'_>, retry: bool) -> Result<Vec<Queued>, Error> {
        let mut logs = BTreeSet::from_iter(outbox.queue()?);
        if retry {
            logs.extend(outbox.refused_sessions()?);
        }
        let settings = outbox.settings();
        let (projects, mut queue) = (self.projects_of(index, settings)?, Vec::new());
        for log in logs {
            let filed = self.filed_under(index, &log)?;
            let is_taken = |(project, last_active): &(String, Timestamp)| {
                projects.as_ref().is_none_or(|projects| projects.contains(project))
                    && settings.since.is_none_or(|since| *last_active >= since)
            };
            if filed.as_ref().is_some_and(is_taken) || outbox.is_forgotten(&log)? {
                queue.push(Queued { log, project: filed.map(|(project, _)| project) });
            } else {
                outbox.pass_over(&log)?;
            }
        }
        Ok(queue)
    }

    /// A project that has no session yet matches nothing.
    pub(crate) fn projects_of(&self, index: &Index, settings: &SinkSettings) -> Result<Option<Vec<String>>, Error> {
        let named = |given: &String| {
            let folder = given.contains(['/', '\\']).then(|| self.capture().home().resolve(given.as_str().into()));
            match folder {
                Some(folder) => self.project_named(index, folder.as_str()).map(Some),
                None => {
                    let current =
                        index.projects()?.into_keys().find(|name| name.to_lowercase() == given.to_lowercase());
                    current.map_or_else(|| self.renamed(given), |name| Ok(Some(name)))
                }
            }
        };
        let all = |given: &Vec<String>| given.iter().filter_map(|given| named(given).transpose()).collect();
        settings.projects.as_ref().map(all).transpose()
    }

    /// A session's project and when it was last active, unless it has no events.
    fn filed_under(&self, index: &Index, log: &LogId) -> Result<Option<(String, Timestamp)>, Error> {
        if let Some(entry) = index.entry(log)? {
            return Ok(Some((entry.project, entry.digest.last_active)));
        }
        // Nothing that makes a note has happened in it.
        let mut first = None::<Envelope>;
        self.inbox().scan(log, u64::MAX, |line| {
            first = serde_json::from_slice(line).ok();
            if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let Some(first) = first else { return Ok(None) };
        let project = self.project_names(index.places()?)?.name(&Place::of(first.as_ref()), first.ts());
        Ok(Some((project, first.ts())))
    }
}
