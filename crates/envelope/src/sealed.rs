//! An event as it is stored: checked, and with its identity.

use camino::Utf8Path;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use crate::draft::Wire;
use crate::{
    Author, Draft, Error, Event, Git, Key, Origin, PromotionStatus, Provenance, RedactionStatus, VERSION, Visibility,
};

pub(crate) const MAX_NAME_CHARS: usize = 256;

/// A checked event with an id, a time and a key. It cannot be changed, except by making a [`Draft`] of it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    id: Uuid,
    ts: Timestamp,
    key: Key,
    fields: Draft,
}

impl Draft {
    /// Checks the draft and fills in what it lacks: `now` as its time, a key and an id.
    ///
    /// A key that is made from the event's text would give away a secret in it, so redact first.
    ///
    /// # Errors
    ///
    /// Names the field that is not valid.
    pub fn seal(mut self, now: Timestamp) -> Result<Envelope, Error> {
        self.check()?;
        let ts = *self.ts.get_or_insert(now);
        let millis = u64::try_from(ts.as_millisecond()).unwrap_or(0);
        let key = self.key().unwrap_or_else(|| {
            let time = uuid::Timestamp::from_unix(uuid::NoContext, millis / 1000, (millis % 1000) as u32 * 1_000_000);
            let id = self.id.get_or_insert_with(|| Uuid::new_v7(time)).to_string();
            Key::of(["id", &self.source, &self.source_session_id, &id])
        });
        let id = *self.id.get_or_insert_with(|| {
            uuid::Builder::from_unix_timestamp_millis(millis, &std::array::from_fn(|at| key.as_bytes()[at])).into_uuid()
        });
        self.idempotency_key = Some(key.to_string());
        Ok(Envelope { id, ts, key, fields: self })
    }

    /// The key that [`seal`](Self::seal) would give, or `None` if nothing but its id tells this event from another.
    pub fn key(&self) -> Option<Key> {
        let (source, session, kind) = (self.source.as_str(), self.source_session_id.as_str(), self.event.kind());
        if let Some(given) = self.idempotency_key.as_deref().filter(|key| !key.is_empty()) {
            return Some(given.parse().unwrap_or_else(|_| Key::of(["key", source, session, given])));
        }
        // The session is left out so that a fork's copy of a record has the same key.
        let record = self.provenance_ref.as_ref().and_then(|provenance| provenance.record.as_deref());
        if let Some(record) = record.filter(|record| !record.is_empty()) {
            return Some(Key::of(["record", source, kind, record]));
        }
        if let Some(subject) = self.subject.as_deref().filter(|subject| !subject.is_empty()) {
            return Some(Key::of(["subject", source, session, kind, subject]));
        }
        let content = (self.origin() == Origin::Hook).then(|| serde_json::to_string(&self.event))?.ok()?;
        let [turn, agent] = [&self.source_turn_id, &self.agent].map(|id| id.as_deref().unwrap_or_default());
        Some(Key::of(["hook", source, session, turn, agent, &content]))
    }

    fn check(&self) -> Result<(), Error> {
        match self.envelope_version {
            VERSION => {}
            0 => return Err(Error::invalid("envelope_version", "must be 1")),
            newer => return Err(Error::NewerVersion(newer)),
        }
        let names =
            [("source", &*self.source), ("source_session_id", &self.source_session_id), ("event", self.event.kind())];
        match names.iter().find(|(_, name)| name.is_empty() || name.chars().nth(MAX_NAME_CHARS).is_some()) {
            Some((field, _)) => Err(Error::invalid(field, format!("must be 1 to {MAX_NAME_CHARS} characters"))),
            None => Ok(()),
        }
    }
}

macro_rules! getters {
    ($($(#[$meta:meta])* $field:ident: $type:ty = $borrow:ident,)*) => {$(
        $(#[$meta])*
        pub fn $field(&self) -> Option<&$type> {
            self.fields.$field.$borrow()
        }
    )*};
}

impl Envelope {
    /// Its time-ordered id.
    pub fn id(&self) -> Uuid {
        self.id
    }

    /// When it happened.
    pub fn ts(&self) -> Timestamp {
        self.ts
    }

    /// Its idempotency key.
    pub fn key(&self) -> Key {
        self.key
    }

    /// The harness or producer.
    pub fn source(&self) -> &str {
        &self.fields.source
    }

    /// The source's own id for the session.
    pub fn source_session_id(&self) -> &str {
        &self.fields.source_session_id
    }

    /// What happened.
    pub fn event(&self) -> &Event {
        &self.fields.event
    }

    /// The way by which it came in.
    pub fn origin(&self) -> Origin {
        self.fields.origin()
    }

    /// Who acted: as given, or else `user`, `agent` or `runtime` by the event's kind.
    pub fn actor(&self) -> &str {
        self.fields.actor.as_deref().unwrap_or(match self.event() {
            Event::PromptSubmitted(prompt) => match prompt.author {
                Author::User => "user",
                Author::Agent => "agent",
                Author::Harness => "runtime",
            },
            Event::CorrectionGiven(_) | Event::MemoryDecided(_) => "user",
            Event::ResponseCompleted(_)
            | Event::ToolCalled(_)
            | Event::ToolFinished(_)
            | Event::FileChanged(_)
            | Event::TestRan(_)
            | Event::CommitMade(_)
            | Event::PushMade(_)
            | Event::PlanUpdated(_)
            | Event::TodosUpdated(_)
            | Event::MemoryProposed(_) => "agent",
            _ => "runtime",
        })
    }

    /// How far it has come towards being a memory.
    pub fn promotion_status(&self) -> PromotionStatus {
        self.fields.promotion_status.unwrap_or_default()
    }

    /// Who may see it.
    pub fn visibility(&self) -> Visibility {
        self.fields.visibility.unwrap_or_default()
    }

    getters! {
        /// What joins it to other observations of the same thing.
        subject: str = as_deref,
        /// The source's own id for the turn.
        source_turn_id: str = as_deref,
        /// The source's own name for the tool.
        source_tool: str = as_deref,
        /// The id of the subagent that acted.
        agent: str = as_deref,
        /// The id or key of the event that led to this one.
        caused_by: str = as_deref,
        /// The working folder.
        cwd: Utf8Path = as_deref,
        /// A name for the project.
        project_hint: str = as_deref,
        /// The project's folder, where that existed but was in no repository.
        project_folder: Utf8Path = as_deref,
        /// The repository.
        git: Git = as_ref,
        /// The random id of the machine that stored it.
        machine: str = as_deref,
        /// Where the observation came from.
        provenance_ref: Provenance = as_ref,
        /// What redaction did.
        redaction_status: RedactionStatus = as_ref,
    }

    /// Gives up the fields. Sealing them again gives the same id, time and key.
    pub fn into_draft(self) -> Draft {
        self.fields
    }
}

impl AsRef<Draft> for Envelope {
    fn as_ref(&self) -> &Draft {
        &self.fields
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Envelope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error as _;

        let fields = Wire::deserialize(deserializer)?.into_draft(Event::parse_stored).map_err(D::Error::custom)?;
        fields.check().map_err(D::Error::custom)?;
        let key = fields.idempotency_key.as_deref().ok_or_else(|| D::Error::missing_field("idempotency_key"))?;
        Ok(Self {
            id: fields.id.ok_or_else(|| D::Error::missing_field("id"))?,
            ts: fields.ts.ok_or_else(|| D::Error::missing_field("ts"))?,
            key: key.parse().map_err(D::Error::custom)?,
            fields,
        })
    }
}
