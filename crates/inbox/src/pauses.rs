//! Control records about the whole machine: the times in which the user had capture paused.

use std::ops::Range;
use std::time::Duration;

use envelope::Timestamp;
use serde::{Deserialize, Serialize};

use crate::control::read_records;
use crate::{Error, Inbox, uptime};

const FILE: &str = "pauses";
/// The two clocks are not read in the same instant.
const CLOCKS_AGREE_WITHIN: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
struct Switch {
    ts: Timestamp,
    paused: bool,
    /// In milliseconds. Earlier releases wrote none.
    uptime: Option<i64>,
}

impl Switch {
    fn at(ts: Timestamp, paused: bool) -> Self {
        Self { ts, paused, uptime: Some(uptime::millis()) }
    }

    /// How long it really was until `end`. Across a restart, only the time since the restart is known.
    fn until(&self, end: &Self) -> Duration {
        let millis =
            self.uptime.zip(end.uptime).map_or(0, |(from, to)| if from <= to { to.saturating_sub(from) } else { to });
        Duration::from_millis(millis.try_into().unwrap_or_default())
    }

    /// The times that the clock may have shown until `end`. If it was set back at some moment in between, it ran on
    /// from this switch's time for a while, and then up to that of `end`.
    fn spans_until(&self, end: &Self) -> Vec<Range<Timestamp>> {
        let length = self.until(end);
        let shown = Duration::try_from(end.ts.duration_since(self.ts));
        if shown.is_ok_and(|shown| length <= shown + CLOCKS_AGREE_WITHIN) {
            return Vec::from([self.ts..end.ts]);
        }
        let latest = self.ts.checked_add(length).unwrap_or(Timestamp::MAX);
        vec![self.ts..latest, end.ts.checked_sub(length).unwrap_or(Timestamp::MIN)..end.ts]
    }
}

/// The pauses of this machine.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    spans: Vec<Range<Timestamp>>,
    since: Option<Timestamp>,
}

impl Pauses {
    /// When the pause began that is still going on.
    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    /// Whether capture was paused at any of these times.
    pub fn overlap(&self, times: Range<Timestamp>) -> bool {
        self.first_within(times).is_some()
    }

    /// The first of these times at which capture was paused.
    pub fn first_within(&self, times: Range<Timestamp>) -> Option<Timestamp> {
        let met =
            self.spans.iter().filter(|span| !span.is_empty() && span.start <= times.end && times.start < span.end);
        met.map(|span| span.start.max(times.start)).min()
    }

    /// Whether `ts` falls in a pause.
    pub fn cover(&self, ts: Timestamp) -> bool {
        self.spans.iter().any(|span| span.contains(&ts))
    }
}

impl Inbox {
    /// Durably begins or ends a pause. `now` is the time by the clock.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn set_paused(&self, paused: bool, now: Timestamp) -> Result<(), Error> {
        self.append_record(FILE, &Switch::at(now, paused))
    }

    /// The pauses of this machine. `clock` is read only if one is still going on.
    ///
    /// # Errors
    ///
    /// If they cannot be read or understood.
    pub fn pauses(&self, clock: impl FnOnce() -> Timestamp) -> Result<Pauses, Error> {
        let (mut pauses, mut open) = (Pauses::default(), None::<Switch>);
        let Some(machine) = self.existing_machine()? else { return Ok(pauses) };
        for switch in read_records::<Switch>(&self.control_path(machine, FILE), 0)?.0 {
            if switch.paused {
                open.get_or_insert(switch);
            } else if let Some(start) = open.take() {
                pauses.spans.extend(start.spans_until(&switch));
            }
        }
        if let Some(start) = open {
            let so_far = start.spans_until(&Switch::at(clock(), false));
            pauses.spans.extend(so_far.into_iter().map(|span| span.start..Timestamp::MAX));
            pauses.since = Some(start.ts);
        }
        Ok(pauses)
    }
}
