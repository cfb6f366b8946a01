//! Which sessions wait for a sink.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use envelope::{Envelope, Timestamp};
use inbox::LogId;
use projector::Place;
use sinks::{Outbox, Queued};

use crate::store::{Error, Snapshot, project_names, projects_of};

/// The queued sessions that the sink takes, and the others.
pub(super) fn queued_sessions(
    snapshot: &Snapshot,
    outbox: &Outbox<'_>,
    retry: bool,
) -> Result<(Vec<Queued>, Vec<LogId>), Error> {
    let mut logs = BTreeSet::from_iter(outbox.queue()?);
    if retry {
        logs.extend(outbox.refused_sessions()?);
    }
    let settings = outbox.settings();
    let (projects, mut queue, mut others) = (projects_of(snapshot, settings)?, Vec::new(), Vec::new());
    for log in logs {
        let filed = filed_under(snapshot, &log)?;
        let is_taken = |(project, last_active): &(String, Timestamp)| {
            projects.as_ref().is_none_or(|projects| projects.contains(project))
                && settings.since.is_none_or(|since| *last_active >= since)
        };
        if filed.as_ref().is_some_and(is_taken) || snapshot.capture().is_forgotten(&log)? {
            queue.push(Queued { log, project: filed.map(|(project, _)| project) });
        } else {
            others.push(log);
        }
    }
    Ok((queue, others))
}

/// A session's project and when it was last active, unless it has no events.
fn filed_under(snapshot: &Snapshot, log: &LogId) -> Result<Option<(String, Timestamp)>, Error> {
    if let Some(entry) = snapshot.index.entry(log)? {
        return Ok(Some((entry.project, entry.digest.last_active)));
    }
    // Nothing that makes a note has happened in it.
    let mut first = None::<Envelope>;
    snapshot.inbox().scan(log, u64::MAX, |line| {
        first = serde_json::from_slice(line).ok();
        if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let Some(first) = first else { return Ok(None) };
    let project = project_names(snapshot, snapshot.index.places()?)?.name(&Place::of(first.as_ref()), first.ts());
    Ok(Some((project, first.ts())))
}
