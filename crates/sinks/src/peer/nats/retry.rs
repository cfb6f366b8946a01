//! Retries a request, which fails for some seconds while a cluster elects a leader.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Failure;

const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub(super) struct Retry {
    limit: Duration,
    /// A server reports a lack of permission apart from the request, which merely goes unanswered.
    denial: Arc<Mutex<Option<String>>>,
}

impl Retry {
    pub(super) fn new(limit: Duration) -> Self {
        Self { limit, denial: Arc::default() }
    }

    pub(super) fn note_denial(&self, event: &async_nats::Event) {
        if let async_nats::Event::ServerError(async_nats::ServerError::Other(message)) = event
            && message.to_lowercase().contains("permissions violation")
        {
            *self.denial.lock().unwrap_or_else(PoisonError::into_inner) = Some(message.clone());
        }
    }

    /// Tries until it works, the time is up or the server denies it.
    pub(super) async fn run<T, E: Display>(
        &self,
        action: &str,
        mut attempt: impl AsyncFnMut() -> Result<T, E>,
    ) -> Result<T, Failure> {
        let started = Instant::now();
        loop {
            let outcome = attempt().await;
            let denial = self.denial.lock().unwrap_or_else(PoisonError::into_inner).take();
            let cause = match (outcome, denial) {
                (Ok(value), _) => return Ok(value),
                (_, Some(denial)) => format!("{denial}; check `member`, and what the server lets this login do"),
                (Err(error), _) if started.elapsed() >= self.limit => error.to_string(),
                _ => {
                    tokio::time::sleep(PAUSE).await;
                    continue;
                }
            };
            return Err(Failure::unavailable(format!("cannot {action}: {cause}")));
        }
    }
}
