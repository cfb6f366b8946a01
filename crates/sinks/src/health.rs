//! How a sink's last runs went, and when to try it again.

use std::time::Duration;

use envelope::Timestamp;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(15 * 60);

/// How a sink's last runs went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    /// When a run last brought a session up to date, or pulled something.
    pub last_delivery: Option<Timestamp>,
    /// Why the last run failed, if it did.
    #[serde(rename = "trouble")]
    pub outage: Option<Outage>,
    /// The remarks of the last run that pulled something or had any.
    pub remarks: Vec<String>,
    /// The log at which it failed. The next run starts after it, so that one session cannot hold up the others.
    pub(crate) stopped_at: Option<String>,
}

/// A failure that no run has got past yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    /// When it last happened.
    pub ts: Timestamp,
    /// What happened.
    pub message: String,
    /// How many runs in a row have failed.
    pub failures: u32,
    /// How long the other side asked to be left alone.
    pub(crate) retry_after: Option<Duration>,
}

impl Outage {
    /// When a flush may try again.
    pub fn next_try(&self) -> Timestamp {
        let back_off = FIRST_BACK_OFF.saturating_mul(1 << self.failures.saturating_sub(1).min(16));
        self.after(back_off.min(LONGEST_BACK_OFF).max(self.retry_after.unwrap_or_default()))
    }

    /// How much is left of the wait that the other side asked for.
    pub(crate) fn asked_wait(&self, now: Timestamp) -> Duration {
        self.left(self.after(self.retry_after.unwrap_or_default()), now)
    }

    pub(crate) fn is_backing_off(&self, now: Timestamp) -> bool {
        !self.left(self.next_try(), now).is_zero()
    }

    /// A clock that has jumped back must not lengthen a wait.
    fn left(&self, until: Timestamp, now: Timestamp) -> Duration {
        let left = if now < self.ts { SignedDuration::ZERO } else { until.duration_since(now) };
        left.try_into().unwrap_or_default()
    }

    fn after(&self, wait: Duration) -> Timestamp {
        self.ts.checked_add(wait).unwrap_or(Timestamp::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_limit_and_is_never_shorter_than_the_server_asks() {
        let wait = |failures, asked: Option<u64>| {
            let (ts, retry_after) = (Timestamp::UNIX_EPOCH, asked.map(Duration::from_secs));
            Outage { ts, message: String::new(), failures, retry_after }.next_try().as_second()
        };
        assert_eq!([1, 2, 3, 9, u32::MAX].map(|failures| wait(failures, None)), [5, 10, 20, 900, 900]);
        assert_eq!([wait(1, Some(3600)), wait(3, Some(1))], [3600, 20]);
    }
}
