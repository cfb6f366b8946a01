//! The envelope's JSON form and its identity.

use envelope::{Draft, Envelope, Error, Event, Origin, Prompt, Provenance, Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};

fn at(second: i64) -> Timestamp {
    Timestamp::constant(1_800_000_000 + second, 0)
}

fn prompt(session: &str, text: &str) -> Draft {
    Draft::new("test", session, Event::PromptSubmitted(Prompt::new(text)))
}

#[test]
fn unknown_kinds_and_fields_survive_a_read_and_a_write() {
    for (kind, payload) in
        [("weather", json!({"sky": ["grey"]})), ("prompt_submitted", json!({"text": "a", "mood": 3}))]
    {
        let given =
            json!({"source": "s", "source_session_id": "1", "event": kind, "payload": payload, "team": {"a": 1}});
        let sealed = serde_json::from_value::<Draft>(given).unwrap().seal(at(0)).unwrap();
        let written = serde_json::to_string(&sealed).unwrap();
        assert_eq!(serde_json::from_str::<Envelope>(&written).unwrap(), sealed);
        let written: Value = serde_json::from_str(&written).unwrap();
        assert_eq!(
            (&written["event"], &written["payload"], &written["team"]),
            (&json!(kind), &payload, &json!({"a": 1}))
        );
    }
}

#[test]
fn a_record_has_one_key_in_every_session_whatever_its_payload() {
    let record = Provenance::new(Origin::Transcript).with_record("uuid-1");
    let keys =
        [prompt("parent", "a"), prompt("fork", "b")].map(|draft| draft.with_provenance_ref(record.clone()).key());
    assert!(keys[0].is_some());
    assert_eq!(keys[0], keys[1]);
}

#[test]
fn a_hook_key_follows_turn_and_text_but_not_time() {
    let key = |turn: &str, text, time| {
        let draft = prompt("s", text).with_source_turn_id(turn).with_provenance_ref(Provenance::new(Origin::Hook));
        draft.seal(at(time)).unwrap().key()
    };
    assert_eq!(key("1", "yes", 0), key("1", "yes", 99));
    assert_ne!(key("1", "yes", 0), key("2", "yes", 0));
    assert_ne!(key("1", "yes", 0), key("1", "no", 0));
}

#[test]
fn a_producers_events_are_distinct_without_a_key_or_subject() {
    let key = |draft: Draft| draft.seal(at(0)).unwrap().key();
    assert_ne!(key(prompt("s", "yes")), key(prompt("s", "yes")));
    assert_eq!(key(prompt("s", "a").with_idempotency_key("1")), key(prompt("s", "b").with_idempotency_key("1")));
    assert_ne!(key(prompt("s", "a").with_idempotency_key("1")), key(prompt("t", "a").with_idempotency_key("1")));
}

#[test]
fn sealing_names_what_is_wrong() {
    let error = prompt("", "a").seal(at(0)).unwrap_err();
    assert_eq!(error.to_string(), "$.source_session_id: must be 1 to 256 characters");
    let mut newer = prompt("s", "a");
    newer.envelope_version = 2;
    assert_eq!(newer.seal(at(0)), Err(Error::NewerVersion(2)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn sealing_twice_changes_nothing(text in ".*", second in 0..1_000_000_i64) {
        let sealed = prompt("s", &text).seal(at(second)).unwrap();
        prop_assert_eq!(sealed.clone().into_draft().seal(at(0)).unwrap(), sealed);
    }
}

#[test]
fn a_stored_payload_that_does_not_parse_reads_as_unknown() {
    let mut stored = json!(prompt("s", "a").seal(at(0)).unwrap());
    stored["payload"] = json!({"text": ["in", "parts"]});
    let read: Envelope = serde_json::from_str(&stored.to_string()).unwrap();
    assert!(matches!(read.event(), Event::Unknown(_)));
    assert_eq!(json!(read), stored);
}
