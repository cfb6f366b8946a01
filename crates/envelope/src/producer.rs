//! Reading what another program sends, and what it may not claim.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::validate::{Validator, whole_number};
use crate::{Draft, Error, PromotionStatus, VERSION, schema};

pub(crate) const CONTROL: &str = "control";
pub(crate) const OWN_KINDS: [&str; 2] = [CONTROL, "memory_decided"];
/// The `source` of the events that hooktrail itself makes, which no producer may claim.
pub const OWN_SOURCE: &str = "hooktrail";
pub(crate) const OPEN_STATUSES: [PromotionStatus; 2] = [PromotionStatus::Raw, PromotionStatus::Candidate];

static INPUT: LazyLock<Value> = LazyLock::new(schema::input);

impl Draft {
    /// Reads what a producer sends, and checks all that [`schema::input`] says, which includes
    /// [`check_producer`](Self::check_producer). A `redaction_status` is dropped.
    ///
    /// ```
    /// let json = r#"{"source": "my-agent", "source_session_id": "run-1",
    ///                "event": "prompt_submitted", "payload": {"text": 7}}"#;
    /// let error = envelope::Draft::from_json(json).unwrap_err();
    /// assert_eq!(error.to_string(), "$.payload.text: must be a string");
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NewerVersion`] whatever else the object holds, or else [`Error::Invalid`] for the first fault.
    /// JSON that is nested 128 deep is not read.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        // Reading a `Value` fails only on syntax, and those messages quote nothing.
        let mut value: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::at("$", format!("is not valid JSON: {error}")))?;
        if let Some(version) = whole_number(&value["envelope_version"]).filter(|&number| number > VERSION.into()) {
            return Err(Error::NewerVersion(version.try_into().unwrap_or(u32::MAX)));
        }
        if OWN_KINDS.iter().any(|kind| value["event"] == *kind) {
            return Err(own_kind());
        }
        Validator::new(&INPUT).envelope(&mut value)?;
        if let Some(fields) = value.as_object_mut() {
            fields.remove("redaction_status");
        }
        let draft = Self::deserialize(value).map_err(|_| Error::at("$", "is not an envelope"))?;
        draft.check_producer()?;
        Ok(draft)
    }

    /// Checks that the draft claims nothing that only hooktrail or its user may say: a promotion past
    /// `candidate`, a decision, a control record, or the source `hooktrail`.
    ///
    /// # Errors
    ///
    /// Names the field that makes the claim.
    pub fn check_producer(&self) -> Result<(), Error> {
        if self.source == OWN_SOURCE {
            Err(Error::invalid("source", "is reserved; name your own program"))
        } else if OWN_KINDS.contains(&self.event.kind()) {
            Err(own_kind())
        } else if self.extra.contains_key(CONTROL) {
            Err(Error::invalid(CONTROL, "is a field that only hooktrail writes"))
        } else if !OPEN_STATUSES.contains(&self.promotion_status.unwrap_or_default()) {
            Err(Error::invalid("promotion_status", "must be one of \"raw\", \"candidate\""))
        } else {
            Ok(())
        }
    }
}

fn own_kind() -> Error {
    Error::invalid("event", "is a kind that only hooktrail writes")
}
