//! An event as its producer gives it.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::visit::HasText;
use crate::{
    Event, Extra, Git, Origin, PromotionStatus, Provenance, RedactionStatus, TextVisitor, VERSION, Visibility,
};

macro_rules! draft {
    ($($(#[$meta:meta])* $field:ident / $setter:ident: $type:ty $(as $json:tt)?,)*) => {
        /// An event as its producer gives it. [`seal`](Self::seal) checks it and fills in the rest.
        ///
        /// ```
        /// use envelope::{Draft, Event, Prompt};
        ///
        /// let json = r#"{"source": "my-agent", "source_session_id": "run-1",
        ///                "event": "prompt_submitted", "payload": {"text": "Fix the build"}}"#;
        /// let built = Draft::new("my-agent", "run-1", Event::PromptSubmitted(Prompt::new("Fix the build")));
        /// assert_eq!(serde_json::from_str::<Draft>(json)?, built);
        /// # Ok::<(), serde_json::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct Draft {
            /// The version of the envelope's shape.
            pub envelope_version: u32,
            /// The harness or producer, such as `claude-code`.
            pub source: String,
            /// The source's own id for the session.
            pub source_session_id: String,
            /// What happened.
            #[serde(flatten)]
            pub event: Event,
            $(
                $(#[$meta])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
            /// Fields that this version does not know.
            #[serde(flatten)]
            pub extra: Extra,
        }

        /// The JSON form, with the payload left unparsed until its kind is known.
        #[derive(Deserialize, schemars::JsonSchema)]
        #[serde(expecting = "an envelope object")]
        pub(crate) struct Wire {
            envelope_version: Option<u32>,
            /// The harness or producer, such as `my-agent`.
            source: String,
            /// The source's own id for the session.
            source_session_id: String,
            #[schemars(skip)]
            event: String,
            #[schemars(skip)]
            payload: Option<Box<RawValue>>,
            $($(#[$meta])* $(#[schemars(with = $json)])? $field: Option<$type>,)*
            #[serde(flatten)]
            extra: Extra,
        }

        impl Wire {
            pub(crate) fn into_draft(self, parse: fn(&str, &str) -> serde_json::Result<Event>) -> serde_json::Result<Draft> {
                Ok(Draft {
                    envelope_version: self.envelope_version.unwrap_or(VERSION),
                    event: parse(&self.event, self.payload.as_deref().map_or("{}", RawValue::get))?,
                    source: self.source,
                    source_session_id: self.source_session_id,
                    $($field: self.$field,)*
                    extra: self.extra,
                })
            }
        }

        impl Draft {
            /// Makes a draft with only the required fields.
            pub fn new(source: impl Into<String>, session: impl Into<String>, event: Event) -> Self {
                Self {
                    envelope_version: VERSION,
                    source: source.into(),
                    source_session_id: session.into(),
                    event,
                    $($field: None,)*
                    extra: Extra::new(),
                }
            }

            setters! { $($field / $setter: $type,)* }

            /// Shows the visitor every string, path and piece of free-form JSON in the draft, ids included.
            pub fn visit_text(&mut self, visitor: &mut dyn TextVisitor) {
                self.source.visit(visitor);
                self.source_session_id.visit(visitor);
                self.event.visit(visitor);
                $(self.$field.visit(visitor);)*
                self.extra.visit(visitor);
            }
        }
    };
}

draft! {
    /// A time-ordered id for this envelope.
    id / with_id: Uuid as "Option<String>",
    /// When it happened.
    ts / with_ts: Timestamp as "Option<String>",
    /// Names this observation: a retry with the same key counts once.
    idempotency_key / with_idempotency_key: String,
    /// Joins the observations of one thing, such as a tool call's id.
    subject / with_subject: String,
    /// The source's own id for the turn.
    source_turn_id / with_source_turn_id: String,
    /// The source's own name for the tool.
    source_tool / with_source_tool: String,
    /// The id of the subagent that acted, if one did.
    agent / with_agent: String,
    /// Who acted: `user`, `agent`, `runtime` or a routine's name. If absent, it follows from the kind.
    actor / with_actor: String,
    /// The id or key of the event that led to this one.
    caused_by / with_caused_by: String,
    /// The working folder.
    cwd / with_cwd: Utf8PathBuf as "Option<String>",
    /// A name for the project.
    project_hint / with_project_hint: String,
    /// The project's folder, where that exists but is in no repository.
    project_folder / with_project_folder: Utf8PathBuf as "Option<String>",
    /// The repository.
    git / with_git: Git,
    /// A random id for the machine that stored it.
    machine / with_machine: String,
    /// Where the observation came from. If absent, a producer.
    provenance_ref / with_provenance_ref: Provenance,
    /// How far it has come towards being a memory. If absent, `raw`.
    promotion_status / with_promotion_status: PromotionStatus,
    /// Who may see it. If absent, `project`.
    visibility / with_visibility: Visibility,
    /// What redaction did. Only redaction sets it.
    redaction_status / with_redaction_status: RedactionStatus,
}

impl Draft {
    /// The way by which it came in.
    pub fn origin(&self) -> Origin {
        self.provenance_ref.as_ref().map_or(Origin::Producer, |provenance| provenance.origin)
    }
}

impl<'de> Deserialize<'de> for Draft {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let draft = Wire::deserialize(deserializer)?.into_draft(Event::parse);
        draft.map_err(|error| serde::de::Error::custom(format_args!("in `payload`: {error}")))
    }
}
