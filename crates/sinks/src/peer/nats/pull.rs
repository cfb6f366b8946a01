//! Pulls through durable consumers, so the server remembers how far this machine has come.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{AckPolicy, pull};
use capture::internal::NatsSettings;
use envelope::Key;
use futures_util::StreamExt as _;

use super::Nats;
use super::subject::{ALL_PROJECTS, Subject, token};
use crate::Failure;
use crate::peer::{Arrival, Fetched, Record};

const BATCH_MESSAGES: usize = 4000;
const BATCH_BYTES: usize = 16 << 20;
const BATCH_WAIT: Duration = Duration::from_millis(250);
/// What a killed sync or server left unacknowledged comes again after this long.
const REDELIVERY: Duration = Duration::from_secs(5);
/// A consumer that nobody has used for this long is deleted. A new one starts at the beginning.
const ABANDONED: Duration = Duration::from_hours(90 * 24);

/// The subjects to pull, each through a consumer of its own: a server before 2.10 takes only one filter for each.
pub(super) fn filters(settings: &NatsSettings) -> VecDeque<String> {
    let projects = match &settings.pull {
        None => vec!["*".to_owned()],
        Some(named) if named.is_empty() => Vec::new(),
        Some(named) => named.iter().map(|name| token(name)).chain([ALL_PROJECTS.to_owned()]).collect(),
    };
    let member = if settings.teammates { "*" } else { &settings.member };
    projects.iter().map(|project| format!("{}.{project}.{member}.>", settings.stream)).collect()
}

impl Nats {
    pub(super) async fn acknowledge(&self, messages: &[Message]) -> Result<(), Failure> {
        let Some((last, others)) = messages.split_last() else { return Ok(()) };
        let attempt = async || {
            for message in others {
                message.ack().await?;
            }
            last.double_ack().await
        };
        self.retry.run("acknowledge", attempt).await
    }

    /// The next messages under `filter`; none once all that the stream stored at the start is acknowledged.
    pub(super) async fn next_batch(&self, filter: &str) -> Result<Vec<Message>, Failure> {
        // A worker skips the projects of the others, so another share must start again.
        let purpose = Key::of([&self.name, filter, &format!("{:?}", self.settings.worker)]);
        let name = format!("{}_{}_{}", self.settings.member, self.machine, purpose.citation());
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: filter.to_owned(),
            ack_policy: AckPolicy::Explicit,
            ack_wait: REDELIVERY,
            max_ack_pending: 2 * BATCH_MESSAGES as i64,
            inactive_threshold: ABANDONED,
            ..pull::Config::default()
        };
        let end = self.stream.cached_info().state.last_sequence;
        let attempt = async || -> Result<_, async_nats::Error> {
            let started = Instant::now();
            while started.elapsed() < 2 * REDELIVERY {
                let consumer = self.stream.get_or_create_consumer(&name, config.clone()).await?;
                let info = consumer.cached_info();
                if info.num_ack_pending == 0 && (info.num_pending == 0 || info.delivered.stream_sequence >= end) {
                    return Ok(Vec::new());
                }
                let request = consumer.fetch().max_messages(BATCH_MESSAGES).max_bytes(BATCH_BYTES).expires(BATCH_WAIT);
                // A full batch ends in an error too. After any other, what is missing comes again.
                let messages: Vec<_> = request.messages().await?.filter_map(async |next| next.ok()).collect().await;
                if !messages.is_empty() {
                    return Ok(messages);
                }
            }
            Err("the server holds messages that it does not deliver".into())
        };
        self.retry.run("pull", attempt).await
    }

    pub(super) fn open(&self, messages: &[Message]) -> Fetched {
        let mut fetched = Fetched::default();
        for message in messages {
            let record = match Subject::parse(&message.subject).filter(|subject| NatsSettings::is_name(subject.member))
            {
                Some(subject) if !self.wants(&subject) => continue,
                Some(subject) => Record::parse(&message.payload).map(|record| (subject, record)),
                None => Err("its subject names no member"),
            };
            match record {
                Ok((Subject { member, machine, .. }, record)) => {
                    let teammate = (member != self.settings.member).then(|| member.to_owned());
                    fetched.arrivals.push(Arrival { machine: machine.to_owned(), teammate, record });
                }
                Err(reason) => {
                    let number = message.info().map_or(0, |info| info.stream_sequence);
                    fetched.problems.push(format!("message {number} of the stream was not taken: {reason}"));
                }
            }
        }
        fetched
    }

    fn wants(&self, subject: &Subject<'_>) -> bool {
        subject.machine != self.machine && self.settings.worker.is_none_or(|[worker, of]| subject.falls_to(worker, of))
    }
}
