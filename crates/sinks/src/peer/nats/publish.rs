//! Publishes records, many at a time.

use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use envelope::Key;
use futures_util::future::join_all;

use super::Nats;
use super::subject::{ALL_PROJECTS, token};
use crate::Failure;
use crate::peer::Record;

/// How many messages may await their acknowledgements.
const WINDOW: usize = 1000;
/// Room for the header that holds the id.
const HEADER_BYTES: usize = 128;

struct Message {
    subject: String,
    payload: Vec<u8>,
    /// An event's idempotency key.
    key: Option<Key>,
}

impl Nats {
    pub(super) async fn publish(&self, project: Option<&str>, records: &[Record]) -> Result<(), Failure> {
        let messages = records.iter().map(|record| self.message(project, record)).collect::<Result<Vec<_>, _>>()?;
        let of_stream =
            usize::try_from(self.stream.cached_info().config.max_message_size).ok().filter(|&most| most > 0);
        let most = self.context.client().server_info().max_payload.min(of_stream.unwrap_or(usize::MAX));
        if let Some(size) = messages.iter().map(|it| it.payload.len() + HEADER_BYTES).find(|&size| size > most) {
            return Err(Failure::Refused(format!(
                "it takes {size} bytes and the server accepts {most}; raise `max_payload` or the stream's `max_msg_size`"
            )));
        }
        for window in messages.chunks(WINDOW) {
            let mut waiting = Vec::from_iter(window);
            let attempt = async || {
                let outcomes = join_all(waiting.iter().map(|message| self.publish_one(message))).await;
                let mut failed = outcomes.iter().map(Result::is_err);
                waiting.retain(|_| failed.next() == Some(true));
                outcomes.into_iter().collect::<Result<(), _>>()
            };
            self.retry.run("publish", attempt).await?;
        }
        Ok(())
    }

    fn message(&self, project: Option<&str>, record: &Record) -> Result<Message, Failure> {
        let project = project.map_or_else(|| ALL_PROJECTS.to_owned(), token);
        let session = record.log().map_or_else(|| "_".to_owned(), |log| log.to_string());
        Ok(Message {
            subject: [&self.settings.stream, &project, &self.settings.member, &self.machine, &session]
                .map(String::as_str)
                .join("."),
            payload: record.to_bytes()?,
            key: if let Record::Event(event) = record { Some(event.key()) } else { None },
        })
    }

    /// The server drops a message whose id it has just seen. But a fork's copy of an event, and a later revision, have
    /// the same key, so one that differs from what the stream holds goes again under an id of its own.
    async fn publish_one(&self, message: &Message) -> Result<(), PublishError> {
        let publish = async |id: Option<String>| {
            let built = PublishMessage::build().payload(message.payload.clone().into());
            let built = id.into_iter().fold(built, PublishMessage::message_id);
            self.context.send_publish(message.subject.clone(), built).await?.await
        };
        let Some(key) = message.key else { return publish(None).await.map(drop) };
        let acknowledged = publish(Some(key.to_string())).await?;
        let is_stored = async |sequence| {
            self.stream.get_raw_message(sequence).await.is_ok_and(|stored| stored.payload == message.payload)
        };
        if acknowledged.duplicate && !is_stored(acknowledged.sequence).await {
            publish(Some(format!("{key}.{}", Key::of([&message.payload]).citation()))).await?;
        }
        Ok(())
    }
}
